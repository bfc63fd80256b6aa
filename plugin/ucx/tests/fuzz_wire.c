/* Feeds arbitrary messages to a window. AddressSanitizer faults on any byte outside it, in the gaps
 * between its regions, outside a pending get's buffer, or past the end of a message. */
#include "fuzz_host.h"

#include "api/dispatch.h"
#include "progress/engine.h"
#include "win/target.h"

#include <sanitizer/asan_interface.h>

enum { BYTES = 256, REGION = 64, RANKS = 3, COUNTERS = 4 };

/* Most bytes of a useful message are zero, so the input gives each 32-bit word as one byte where it
 * can. Every message can still be spelt. */
static size_t expand(fuzz_input_t *input, char *message, size_t words)
{
    enum { LITERAL = 0x80, MINUS_ONE = 0x81 };
    for (size_t i = 0; i < words; i++) {
        uint32_t word = fuzz_byte(input);
        if (word == MINUS_ONE)
            word = UINT32_MAX;
        else if (word == LITERAL)
            for (int byte = 0; byte < 4; byte++)
                word = word << 8 | fuzz_byte(input);
        memcpy(message + 4 * i, &word, sizeof word);
    }
    return 4 * words;
}

static void feed(fuzz_input_t *input)
{
    char text[4 * 256];
    uint8_t cut = fuzz_byte(input);
    oriel_header_t header = {.window = cut == 1, .mark = fuzz_byte(input)};
    header.rank = (int8_t)fuzz_byte(input) / 16;
    header.kind = fuzz_byte(input) / 32;
    header.flags = fuzz_byte(input);
    header.extra = fuzz_byte(input);
    header.extra *= header.extra;
    size_t length = sizeof header + expand(input, text, fuzz_byte(input));
    char *message = malloc(length);
    memcpy(mempcpy(message, &header, sizeof header), text, length - sizeof header);
    length -= cut > 240 && length > cut - 240U ? cut - 240U : 0;
    message = realloc(message, length);
    oriel_dispatch(message, (int64_t)length);
    oriel_engine_poll(ORIEL_POLL_QUICK);
    free(message);
}

/* Two adjacent regions, a gap, and a third. Offsets stay small, as if memory began at 0. */
static void attach_regions(oriel_dev_win_t *win, char *memory)
{
    win->exposure.regions = &win->control->regions;
    for (int64_t start = 0; start < BYTES; start += REGION) {
        if (start == 2 * REGION)
            ASAN_POISON_MEMORY_REGION(memory + start, REGION);
        else
            oriel_regions_add(win->exposure.regions, (oriel_region_t){start, start + REGION, 0, 0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input_t input = {data, size};
    oriel_process_t process = {0};
    oriel_control_t control = {0};
    oriel_group_t group = {0};
    for (int rank = 0; rank < RANKS; rank++)
        oriel_table_put(&group.members, rank, &process);
    char *memory = calloc(1, BYTES), *fetched = malloc(40);
    oriel_dev_win_t win = {.rank = RANKS - 1,
                           .size = RANKS,
                           .control = &control,
                           .group = &group,
                           .is_uniform = true,
                           .exposure = {{oriel_address(memory), &control.acc_locks}, BYTES}};
    oriel_counter_t *cells = calloc(COUNTERS, sizeof *cells);
    win.exposure.board = (oriel_counters_t){{0, oriel_address(cells)}, COUNTERS, sizeof *cells, 1};
    if (fuzz_byte(&input) % 2)
        attach_regions(&win, memory);
    oriel_targets_init(&win);
    oriel_stream_t *stream = &oriel_target_make_locked(&win, 0)->stream;
    stream->written = 200;
    for (int i = 0; i < 3; i++)
        oriel_landing_expect(
            &stream->landing,
            (oriel_site_t){{oriel_address(fetched), 8, i + 1, 16}, oriel_kernels->copy});
    oriel_dispatch_expect();
    oriel_dispatch_open(&win);

    while (input.size > 0)
        feed(&input);
    for (size_t i = 0; i < sizeof control.acc_locks.locks / sizeof *control.acc_locks.locks; i++)
        fuzz_require(control.acc_locks.locks[i].held == 0);

    oriel_dispatch_close(&win);
    oriel_targets_destroy(&win);
    oriel_regions_destroy(&control.regions);
    free((void *)cells);
    free(fetched);
    free(memory);
    oriel_table_clear(&group.members, NULL);
    return 0;
}
