/* Builds arbitrary nested layouts, and applies those that pass the origin's range check.
 * AddressSanitizer faults if the walk leaves the bounds that were checked. */
#include "fuzz_input.h"

#include "data/apply.h"

enum { NODES = 8, BLOCKS = 3, RUNS = 32, BYTES = 4096, SIZE_MAX_TRIED = 1 << 14 };

typedef struct forest {
    oriel_layout_t nodes[NODES];
    oriel_block_t blocks[NODES][BLOCKS];
    oriel_runs_t tables[NODES];
    int64_t offsets[NODES][RUNS], totals[NODES][RUNS + 1];
} forest_t;

/* Mostly small, now and then enormous. */
static int64_t distance(fuzz_input_t *input)
{
    int64_t value = (int8_t)fuzz_byte(input); /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
    return value == INT8_MIN ? INT64_C(1) << fuzz_byte(input) % 48 : value;
}

static void include(oriel_layout_t *node, const oriel_layout_t *child, int64_t offset,
                    int64_t copies, int64_t stride)
{
    int64_t reach = (copies - 1) * stride;
    offset += node->offset;
    node->low = oriel_min(node->low, offset + child->low + oriel_min(reach, 0));
    node->high = oriel_max(node->high, offset + child->high + oriel_max(reach, 0));
    node->size += copies * child->size;
}

/* Every run is whole 32-bit elements. A node's children are earlier nodes. */
static void build(fuzz_input_t *input, forest_t *forest, int index)
{
    static const oriel_layout_t element = {.size = 4, .high = 4};
    oriel_layout_t *node = &forest->nodes[index];
    *node = (oriel_layout_t){.kind = index == 0 ? ORIEL_LAYOUT_RUN : fuzz_byte(input) % 3,
                             .low = INT64_MAX,
                             .high = INT64_MIN,
                             .blocks = forest->blocks[index]};
    node->extent = distance(input);
    node->offset = distance(input);
    node->count = 1 + fuzz_byte(input) % BLOCKS;
    if (node->kind == ORIEL_LAYOUT_RUN)
        include(node, &element, 0, node->count, 4);
    if (node->kind == ORIEL_LAYOUT_STRIDE) {
        node->child = &forest->nodes[fuzz_byte(input) % index];
        include(node, node->child, 0, node->count, node->stride = distance(input));
    }
    for (int i = 0; node->kind == ORIEL_LAYOUT_LIST && i < node->count; i++) {
        int pick = fuzz_byte(input) % (index + 1), copies = 1 + fuzz_byte(input) % 3;
        const oriel_layout_t *child = pick < index ? &forest->nodes[pick] : NULL;
        oriel_block_t *block = &forest->blocks[index][i];
        *block = (oriel_block_t){distance(input), child ? copies : 4 * copies, child};
        include(node, child ? child : &element, block->offset, copies, child ? child->extent : 4);
    }
}

/* Gives a list its table, unless it has too many runs. */
static void tabulate(forest_t *forest, int index)
{
    oriel_layout_t *node = &forest->nodes[index];
    oriel_runs_t runs = {.offsets = forest->offsets[index], .totals = forest->totals[index]};
    oriel_cursor_t cursor;
    oriel_vector_t vector;
    oriel_cursor_open(&cursor, &(oriel_buffer_t){NULL, node, 1}, -node->low, 0);
    forest->totals[index][0] = 0;
    while (oriel_cursor_take(&cursor, 1, INT64_MAX, &vector) > 0) {
        for (int64_t row = 0; row < vector.rows; row++, runs.count++) {
            if (runs.count == RUNS)
                return;
            runs.length = runs.count == 0 || runs.length == vector.length ? vector.length : 0;
            forest->offsets[index][runs.count] = vector.start + row * vector.stride;
            forest->totals[index][runs.count + 1] = runs.totals[runs.count] + vector.length;
        }
    }
    forest->tables[index] = runs;
    node->runs = &forest->tables[index];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input_t input = {data, size};
    forest_t forest;
    int nodes = 1 + fuzz_byte(&input) % NODES;
    for (int i = 0; i < nodes; i++) {
        build(&input, &forest, i);
        if (forest.nodes[i].kind == ORIEL_LAYOUT_LIST && fuzz_byte(&input) % 2 == 0)
            tabulate(&forest, i);
    }
    oriel_access_t access = {.type = ORIEL_TYPE_INT32, .op = ORIEL_OP_SUM};
    access.target = (oriel_buffer_t){NULL, &forest.nodes[nodes - 1], 1 + fuzz_byte(&input) % 12};
    access.bytes = access.target.count * access.target.layout->size;
    int64_t offset = 16 * distance(&input), low, high;
    if (access.bytes > SIZE_MAX_TRIED ||
        !oriel_buffer_span(&access.target, offset, 0, &low, &high) || low < 0 || high > BYTES)
        return 0;

    oriel_acc_locks_t acc_locks = {0};
    char *span = calloc(1, (size_t)(high - low));
    access.origin.address = calloc(1, (size_t)access.bytes);
    access.result.address = memset(malloc((size_t)access.bytes), 1, (size_t)access.bytes);
    oriel_action_t action = fuzz_byte(&input) % ORIEL_ACTION_SWAP;
    oriel_apply((oriel_memory_t){oriel_address(span) - low, &acc_locks}, offset, action, &access);
    fuzz_require(!oriel_action_fetches(action) ||
                 memcmp(access.result.address, access.origin.address, (size_t)access.bytes) == 0);
    free(access.result.address);
    free(access.origin.address);
    free(span);
    return 0;
}
