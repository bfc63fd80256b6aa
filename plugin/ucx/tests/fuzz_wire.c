/* Feeds arbitrary messages to both ends of a window. AddressSanitizer faults on any byte outside
 * it, in the gaps between its regions, outside a pending get's buffer, or past the end of a
 * message. The run fails unless some message of every kind was accepted. */
#include "fuzz_input.h"
#include "rig.h"

#include "proto/copy.h"
#include "proto/gpu.h"
#include "proto/message_runs.h"
#include "proto/rdma_format.h"
#include "sync/epoch.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 256, REGION = 64, COUNTERS = 4, FETCHED = 40 };

static bool was_accepted[ORIEL_MSG_KINDS];

/* These stand in for the kernel's, so that the sanitizer sees which bytes they touch here. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t process_vm_readv(pid_t pid, const struct iovec *local, unsigned long count,
                         const struct iovec *remote, unsigned long remote_count,
                         unsigned long flags)
{
    (void)pid, (void)count, (void)remote, (void)remote_count, (void)flags;
    memset(local->iov_base, 1, local->iov_len);
    return (ssize_t)local->iov_len;
}

ssize_t process_vm_writev(pid_t pid, const struct iovec *local, unsigned long count,
                          const struct iovec *remote, unsigned long remote_count,
                          unsigned long flags)
{
    return process_vm_readv(pid, local, count, remote, remote_count, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Most bytes of a useful message are zero, so the input gives each 32-bit word as one byte where it
 * can. Every message can still be spelt. */
static void expand(fuzz_input_t *input, char *payload, size_t words)
{
    enum { LITERAL = 0x80, MINUS_ONE = 0x81 };
    for (size_t i = 0; i < words; i++) {
        uint32_t word = fuzz_byte(input);
        if (word == MINUS_ONE)
            word = UINT32_MAX;
        else if (word == LITERAL)
            for (int byte = 0; byte < 4; byte++)
                word = word << 8 | fuzz_byte(input);
        memcpy(payload + 4 * i, &word, sizeof word);
    }
}

/* Chance seldom makes a table of runs that adds up. This writes a record that has one, with any
 * offsets, over the start of a payload, and returns its length. Then it may spoil one byte. */
static size_t write_runs_record(fuzz_input_t *input, char *payload)
{
    enum { RUNS = 4 };
    int64_t offsets[RUNS], totals[RUNS + 1] = {0}, count = 1 + fuzz_byte(input) % RUNS;
    int64_t same = (int64_t)(fuzz_byte(input) % 3) * 4;
    for (int i = 0; i < count; i++) {
        offsets[i] = fuzz_byte(input);
        totals[i + 1] = totals[i] + (same > 0 ? same : 4 + fuzz_byte(input) % 4 * 4);
    }
    oriel_piece_t piece = {.runs = {count, same, offsets, totals}};
    piece.width = fuzz_byte(input) % 2 ? INT64_MAX : BYTES;
    oriel_record_t record = {.type = ORIEL_TYPE_INT32, .has_runs = true, .is_first = true};
    record.action = fuzz_byte(input) % ORIEL_RECORD_ACTIONS;
    record.start = fuzz_byte(input) - 16;
    oriel_record_rows_t rows = {totals[count], 1 + fuzz_byte(input) % 10, 0};
    rows.stride = fuzz_byte(input) - 128;
    char *table = mempcpy(mempcpy(payload, &record, sizeof record), &rows, sizeof rows);
    oriel_runs_write(&piece, table);
    int64_t length = table - payload + oriel_runs_wire_size(&piece, count);
    int64_t spoilt = fuzz_byte(input);
    payload[spoilt % length] = (char)(payload[spoilt % length] ^ fuzz_byte(input));
    if (record.action < ORIEL_ACTION_COUNT && record.action != ORIEL_ACTION_GET)
        length += oriel_round_up(rows.length * rows.rows, ORIEL_WIRE_UNIT);
    return (size_t)length;
}

static void feed(fuzz_input_t *input)
{
    /* The payloads that have a fixed size get it, unless the input cuts the message. */
    static const size_t sizes[ORIEL_MSG_KINDS + 1] = {
        [ORIEL_MSG_COPY_HELP] = sizeof(oriel_copy_half_t),
        [ORIEL_MSG_RKEY_QUERY] = sizeof(oriel_rkey_query_t),
        [ORIEL_MSG_RKEY_REPLY] = sizeof(oriel_rkey_reply_t),
        [ORIEL_MSG_GPU_HANDLE] = sizeof(oriel_gpu_export_t),
        [ORIEL_MSG_EXTENT] = sizeof(oriel_extent_t)};
    enum { UNCUT = 240 };
    char payload[4 * 256] = "";
    uint8_t cut = fuzz_byte(input), to = fuzz_byte(input), words = fuzz_byte(input);
    const oriel_dev_win_t *win = to % 2 ? rig.origin : rig.target;
    oriel_header_t header = {.window = to == UINT8_MAX ? 0 : win->id,
                             .rank = to < UNCUT ? 1 - win->rank : to % 4 - 1};
    header.kind = fuzz_byte(input) % (ORIEL_MSG_KINDS + 1);
    header.flags = fuzz_byte(input);
    header.extra = fuzz_byte(input);
    header.extra *= header.kind == ORIEL_MSG_BATCH ? header.extra : 1;
    header.value = (uint64_t)fuzz_byte(input) << (header.kind == ORIEL_MSG_BATCH_REPLY ? 4 : 0);
    expand(input, payload, words);
    size_t length =
        sizeof header + (sizes[header.kind] > 0 ? sizes[header.kind] : (size_t)4 * words);
    if (header.kind == ORIEL_MSG_BATCH && to % 8 >= 4)
        length = sizeof header + write_runs_record(input, payload);
    char *message = malloc(length);
    memcpy(mempcpy(message, &header, sizeof header), payload, length - sizeof header);
    length -= cut > UNCUT ? cut - UNCUT : 0;
    message = realloc(message, length);
    int dropped = rig.dropped;
    rig_dispatch(message, (int64_t)length);
    if (rig.dropped == dropped && header.window != 0 && cut <= UNCUT)
        was_accepted[header.kind] = true;
    free(message);
    rig_discard();
}

/* Two adjacent regions, a gap, and a third. */
static void attach_regions(void)
{
    for (int64_t start = 0; start < BYTES; start += REGION) {
        if (start == (int64_t)2 * REGION)
            ASAN_POISON_MEMORY_REGION(rig.memory + start, REGION);
        else
            oriel_regions_add(rig.target->exposure.regions,
                              (oriel_region_t){start, start + REGION, 0, 0});
    }
}

/* Leaves the origin waiting for three gets, an rkey, a lock, a number of counters, a GPU handle and
 * half a copy. */
static void start_requests(void *fetched)
{
    const oriel_block_t blocks[] = {{FETCHED - 8, 8, NULL}, {0, 16, NULL}};
    const oriel_runs_t runs = {2, 0, (int64_t[]){FETCHED - 8, 0}, (int64_t[]){0, 8, 24}};
    const oriel_layout_t list = {ORIEL_LAYOUT_LIST, .size = 24,    .high = FETCHED,
                                 .count = 2,        .runs = &runs, .blocks = blocks};
    for (int64_t i = 0; i < 3; i++) {
        oriel_access_t access = {
            .rank = 1, .bytes = 8 + 16 * i, .result = {fetched, i == 1 ? &list : NULL, 1}};
        oriel_device_v1.MPID_Get(rig.origin, &access);
    }
    oriel_device_v1.MPID_Progress();
    oriel_target_sync_t *sync = oriel_target_sync_of(oriel_target_of(rig.origin, 1));
    sync->awaits_grant = sync->awaits_counters = true;
    oriel_gpu_imports_t *imports =
        oriel_state_make(&oriel_target_of(rig.origin, 1)->states, ORIEL_STATE_GPU, sizeof *imports);
    imports->is_asking = true;
    oriel_self.mailbox->shared_copy = 0;
    rig_discard();
}

/* Addresses are accepted only while a group is being wired up. */
static void check_kinds(void)
{
    for (oriel_message_kind_t kind = 0; kind < ORIEL_MSG_KINDS; kind++) {
        if (!was_accepted[kind] && kind != ORIEL_MSG_ADDRESSES) {
            fprintf(stderr, "no %s was accepted\n", oriel_message_kind_name(kind));
            _exit(EXIT_FAILURE);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_begun;
    fuzz_require(has_begun || atexit(check_kinds) == 0);
    has_begun = true;

    fuzz_input_t input = {data, size};
    uint8_t setting = fuzz_byte(&input);
    rig_place_t place = RIG_PRIVATE + setting % 3;
    bool is_dynamic = setting / 3 % 2 && place != RIG_PRIVATE;
    rig_open(place, is_dynamic, BYTES);
    if (is_dynamic)
        attach_regions();
    oriel_counter_t *counters = calloc(COUNTERS, sizeof *counters);
    rig.target->exposure.counters =
        (oriel_counters_t){{0, oriel_address(counters)}, COUNTERS, sizeof *counters, 1};
    char *fetched = malloc(FETCHED);
    start_requests(fetched);

    while (input.size > 0)
        feed(&input);
    const oriel_acc_locks_t *locks = &rig.target->control->acc_locks;
    for (size_t i = 0; i < sizeof locks->locks / sizeof *locks->locks; i++)
        fuzz_require(locks->locks[i].held == 0);

    rig_close();
    free((void *)counters);
    free(fetched);
    return 0;
}
