#include "placement.h"

void placement_begin(void *memory, size_t bytes, window_kind_t kind)
{
    (void)memory, (void)bytes, (void)kind;
}

void placement_end(void *memory)
{
    (void)memory;
}

void placement_refresh(const window_t *w)
{
    (void)w;
}
