#include "base/spans.h"

#include <internal/util.h>

static uint64_t priority(const oriel_span_t *span)
{
    return oriel_mix((uintptr_t)span);
}

static int compare(const oriel_span_t *span, int64_t low, uint64_t tag)
{
    if (span->low != low)
        return span->low < low ? -1 : 1;
    return span->tag < tag ? -1 : span->tag > tag;
}

/* Which child of `node` leads to `span`. Addresses order those that are otherwise equal. */
static int side_of(const oriel_span_t *node, const oriel_span_t *span)
{
    int order = compare(node, span->low, span->tag);
    return order != 0 ? order < 0 : (uintptr_t)node < (uintptr_t)span;
}

static oriel_span_t *measure(oriel_span_t *node)
{
    node->reach = node->high;
    for (int side = 0; side < 2; side++) {
        if (node->children[side] != NULL)
            node->reach = oriel_max(node->reach, node->children[side]->reach);
    }
    return node;
}

static oriel_span_t *insert(oriel_span_t *node, oriel_span_t *span)
{
    if (node == NULL)
        return span;
    int side = side_of(node, span);
    oriel_span_t *child = node->children[side] = insert(node->children[side], span);
    node->reach = oriel_max(node->reach, span->high);
    if (child != span || priority(child) <= priority(node))
        return node;
    node->children[side] = child->children[!side];
    child->children[!side] = measure(node);
    return measure(child);
}

void oriel_spans_insert(oriel_spans_t *set, oriel_span_t *span)
{
    span->children[0] = span->children[1] = NULL;
    set->root = insert(set->root, measure(span));
}

static oriel_span_t *join(oriel_span_t *left, oriel_span_t *right)
{
    if (left == NULL || right == NULL)
        return left != NULL ? left : right;
    if (priority(left) > priority(right)) {
        left->children[1] = join(left->children[1], right);
        return measure(left);
    }
    right->children[0] = join(left, right->children[0]);
    return measure(right);
}

static oriel_span_t *erase(oriel_span_t *node, const oriel_span_t *span)
{
    if (node == span)
        return join(node->children[0], node->children[1]);
    int side = side_of(node, span);
    node->children[side] = erase(node->children[side], span);
    return measure(node);
}

void oriel_spans_remove(oriel_spans_t *set, oriel_span_t *span)
{
    set->root = erase(set->root, span);
}

static bool visit_overlaps(oriel_span_t *node, int64_t low, int64_t high, oriel_span_fn *visit,
                           void *context)
{
    for (; node != NULL && node->reach > low; node = node->children[1]) {
        if (!visit_overlaps(node->children[0], low, high, visit, context))
            return false;
        if (node->low >= high)
            break;
        if (node->high > low && !visit(node, context))
            return false;
    }
    return true;
}

bool oriel_spans_visit(const oriel_spans_t *set, int64_t low, int64_t high, oriel_span_fn *visit,
                       void *context)
{
    return visit_overlaps(set->root, low, high, visit, context);
}

static bool visit_equal(oriel_span_t *node, int64_t low, uint64_t tag, oriel_span_fn *visit,
                        void *context)
{
    while (node != NULL) {
        int order = compare(node, low, tag);
        if (order == 0 &&
            !(visit_equal(node->children[0], low, tag, visit, context) && visit(node, context)))
            return false;
        node = node->children[order <= 0];
    }
    return true;
}

bool oriel_spans_visit_equal(const oriel_spans_t *set, int64_t low, uint64_t tag,
                             oriel_span_fn *visit, void *context)
{
    return visit_equal(set->root, low, tag, visit, context);
}

static bool take_first(oriel_span_t *span, void *found)
{
    *(oriel_span_t **)found = span;
    return false;
}

oriel_span_t *oriel_spans_find(const oriel_spans_t *set, int64_t low, int64_t high)
{
    oriel_span_t *found = NULL;
    oriel_spans_visit(set, low, high, take_first, (void *)&found);
    return found;
}
