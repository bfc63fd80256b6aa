#include "win/hints.h"

#include "base/config.h"
#include "gpu/gpu.h"
#include "shmem/pool.h"

#include <internal/settings.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define ORDERINGS "rar, raw, war, waw"
#define KINDS "mpi, system, mpi:alloc_mem, mpi:win_allocate, mpi:win_allocate_shared"
#define HOST_KINDS KINDS ", cuda:host"
#define SERVED_KINDS HOST_KINDS ", cuda, cuda:device, cuda:managed"

enum { ALL_ORDERINGS = 15 };

static const struct {
    const char *key, *choices; /* the second choice is true */
    size_t field;
} switches[] = {
    {"no_locks", "false, true", offsetof(oriel_win_hints_t, no_locks)},
    {"same_size", "false, true", offsetof(oriel_win_hints_t, same_size)},
    {"same_disp_unit", "false, true", offsetof(oriel_win_hints_t, same_disp_unit)},
    {"alloc_shared_noncontig", "false, true", offsetof(oriel_win_hints_t, noncontiguous)},
    {"accumulate_ops", "same_op_no_op, same_op", offsetof(oriel_win_hints_t, same_op)},
    {"oriel_counters", "false, true", offsetof(oriel_win_hints_t, counters)},
};

enum { SWITCHES = sizeof switches / sizeof *switches };

static bool is_word(const char *text, const char *word)
{
    return oriel_text_choice(text, word) == 0;
}

/* A bit for each of `choices` in a list with commas, or -1 if it holds anything else. */
static int read_list(const char *text, const char *choices)
{
    int bits = 0;
    char *words = oriel_must(strdup(text)), *rest = words;
    for (const char *word; (word = strtok_r(rest, ", \t", &rest)) != NULL;) {
        int choice = oriel_text_choice(word, choices);
        bits |= choice < 0 ? -1 : 1 << choice;
    }
    free(words);
    return bits;
}

static void emit_list(oriel_emit_fn *emit, void *context, const char *key, const char *choices,
                      int bits)
{
    char text[sizeof KINDS] = "", *end = text;
    for (; bits != 0; bits >>= 1) {
        size_t length = strcspn(choices, ",");
        if (bits & 1) {
            if (end != text)
                *end++ = ',';
            end = mempcpy(end, choices, length);
        }
        choices += length + strspn(choices + length, ", ");
    }
    emit(context, key, end == text ? "none" : text);
}

static int64_t read_size(const char *text)
{
    double value = oriel_text_number(text, true);
    return value == (double)(int64_t)value ? (int64_t)value : -1;
}

/* Returns what the value should have been, or NULL if it is good or the key unknown. */
static const char *read_hint(oriel_win_hints_t *hints, const char *key, const char *value)
{
    for (size_t i = 0; i < SWITCHES; i++) {
        if (!is_word(key, switches[i].key))
            continue;
        int choice = oriel_text_choice(value, switches[i].choices);
        if (choice < 0)
            return switches[i].choices;
        *((bool *)hints + switches[i].field) = choice == 1;
    }
    if (is_word(key, "accumulate_ordering")) {
        int kept = is_word(value, "none") ? 0 : read_list(value, ORDERINGS);
        if (kept < 0)
            return "none, or a list of " ORDERINGS;
        hints->unordered = ALL_ORDERINGS & ~kept;
    } else if (is_word(key, "mpi_accumulate_granularity")) {
        if (read_size(value) < 0)
            return "a number of bytes";
        hints->granularity = read_size(value);
    } else if (is_word(key, "mpi_minimum_memory_alignment")) {
        if (__builtin_popcountll((uint64_t)read_size(value)) != 1)
            return "a power of two";
        hints->alignment = read_size(value);
    } else if (is_word(key, "mpi_assert_memory_alloc_kinds")) {
        hints->wants_other_kind |= read_list(value, KINDS) < 0;
        hints->is_host_only = read_list(value, HOST_KINDS) > 0;
        free(hints->asserted_kinds);
        hints->asserted_kinds =
            read_list(value, SERVED_KINDS) > 0 ? oriel_must(strdup(value)) : NULL;
    } else if (is_word(key, "mpi_memory_alloc_kinds")) {
        hints->wants_other_kind |= read_list(value, KINDS) < 0;
    }
    return NULL;
}

void oriel_hints_read(oriel_win_hints_t *hints, oriel_hints_t given)
{
    for (size_t i = 0; i < given.count; i++) {
        const char *key = given.items[i].key, *value = given.items[i].value;
        size_t length;
        oriel_text_trim(value, &length);
        const char *valid = length == 0 ? NULL : read_hint(hints, key, value);
        if (valid != NULL)
            oriel_log(ORIEL_LOG_WARN, "the hint %s=\"%s\" is ignored; it takes: %s", key, value,
                      valid);
    }
}

void oriel_emit_number(oriel_emit_fn *emit, void *context, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    emit(context, key, text);
}

void oriel_hints_emit(const oriel_win_hints_t *hints, oriel_emit_fn *emit, void *context)
{
    for (size_t i = 0; i < SWITCHES; i++) {
        bool is_set = *((const bool *)hints + switches[i].field);
        if (is_set || switches[i].field != offsetof(oriel_win_hints_t, counters))
            emit_list(emit, context, switches[i].key, switches[i].choices, 1 << is_set);
    }
    emit_list(emit, context, "accumulate_ordering", ORDERINGS, ALL_ORDERINGS & ~hints->unordered);
    oriel_emit_number(emit, context, "mpi_accumulate_granularity", hints->granularity);
    oriel_emit_number(emit, context, "mpi_minimum_memory_alignment",
                      hints->alignment != 0 ? hints->alignment : ORIEL_POOL_GRAIN);
    const char *gpu_kinds = oriel_gpu_kinds();
    char kinds[sizeof SERVED_KINDS];
    snprintf(kinds, sizeof kinds, "mpi,system%s%s", gpu_kinds != NULL ? "," : "",
             gpu_kinds != NULL ? gpu_kinds : "");
    emit(context, "mpi_memory_alloc_kinds", kinds);
    if (hints->asserted_kinds != NULL)
        emit(context, "mpi_assert_memory_alloc_kinds", hints->asserted_kinds);
}
