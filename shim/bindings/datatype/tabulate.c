#include "tabulate.h"

#include "host/compiler.h"

#include <stdbool.h>

enum {
    /* A table stays in proportion to the description of its type. */
    MOST_RUNS_PER_BLOCK = 8,
    SPARE_RUNS = 32,
    /* Copying a run of this many bytes takes longer than walking to it. */
    LONG_RUN = 2048
};

/* Where the next run goes. */
typedef struct writer {
    int64_t *offset;
    int64_t *total; /* the last that was written, or NULL if the runs have one length */
} writer_t;

ORIEL_INLINE void count_runs(oriel_runs_t *runs, int64_t count, int64_t length)
{
    runs->length = runs->count == 0 || runs->length == length ? length : 0;
    runs->count += count;
}

/* No count overflows, since every run has a byte. */
size_t oriel_runs_measure(const oriel_layout_t *list, oriel_runs_t *runs)
{
    /* Most lists are nothing but runs of one length. */
    oriel_runs_t found = {.length = list->blocks[0].length};
    while (found.count < list->count && list->blocks[found.count].child == NULL &&
           list->blocks[found.count].length == found.length)
        found.count++;
    for (int64_t i = found.count; i < list->count; i++) {
        const oriel_layout_t *node = list->blocks[i].child;
        int64_t length = list->blocks[i].length;
        if (ORIEL_LIKELY(node == NULL)) {
            count_runs(&found, 1, length);
            continue;
        }
        for (; node->kind == ORIEL_LAYOUT_STRIDE; node = node->child)
            length *= node->count;
        if (node->kind == ORIEL_LAYOUT_RUN)
            count_runs(&found, length, node->size);
        else if (node->runs != NULL)
            count_runs(&found, length * node->runs->count, node->runs->length);
        else
            return 0;
    }
    if (found.count > MOST_RUNS_PER_BLOCK * list->count + SPARE_RUNS ||
        found.count <= list->size / LONG_RUN)
        return 0;
    *runs = found;
    return (size_t)(found.length > 0 ? found.count : 2 * found.count + 1) * sizeof(int64_t);
}

ORIEL_INLINE writer_t write_run(writer_t writer, int64_t offset, int64_t length)
{
    *writer.offset++ = offset;
    if (writer.total != NULL) {
        writer.total[1] = writer.total[0] + length;
        writer.total++;
    }
    return writer;
}

/* Every stride at least doubles the runs, so this recursion is shallow. */
static writer_t write_copies(writer_t writer, const oriel_layout_t *node, int64_t base,
                             int64_t copies, int64_t stride)
{
    for (int64_t copy = 0; copy < copies; copy++) {
        int64_t start = base + copy * stride;
        if (node->kind == ORIEL_LAYOUT_RUN) {
            writer = write_run(writer, start + node->offset, node->size);
        } else if (node->kind == ORIEL_LAYOUT_STRIDE) {
            writer =
                write_copies(writer, node->child, start + node->offset, node->count, node->stride);
        } else {
            const oriel_runs_t *runs = node->runs;
            for (int64_t i = 0; i < runs->count; i++)
                writer = write_run(writer, start + node->low + runs->offsets[i],
                                   runs->length > 0 ? runs->length
                                                    : runs->totals[i + 1] - runs->totals[i]);
        }
    }
    return writer;
}

void oriel_runs_fill(const oriel_layout_t *list, int64_t *memory, oriel_runs_t *runs)
{
    writer_t writer = {memory, NULL};
    if (runs->length == 0) {
        writer.total = memory + runs->count;
        *writer.total = 0;
    }
    runs->offsets = writer.offset;
    runs->totals = writer.total;
    int64_t base = list->offset - list->low;
    const oriel_block_t *block = list->blocks, *end = block + list->count;
    for (; writer.total == NULL && block < end && block->child == NULL; block++)
        *writer.offset++ = base + block->offset;
    for (; block < end; block++) {
        if (ORIEL_LIKELY(block->child == NULL))
            writer = write_run(writer, base + block->offset, block->length);
        else
            writer = write_copies(writer, block->child, base + block->offset, block->length,
                                  block->child->extent);
    }
}
