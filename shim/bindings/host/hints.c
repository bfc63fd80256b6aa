#include "hints.h"

#include "loader.h"

#include <stdlib.h>
#include <string.h>

void oriel_hints_free(oriel_hints_t hints)
{
    for (size_t i = 0; i < hints.count; i++)
        free((void *)hints.items[i].key);
    free((void *)hints.items);
}

/* The key and the value share one allocation. */
static bool read_hint(MPI_Info info, int index, oriel_hint_t *hint)
{
    char key[MPI_MAX_INFO_KEY + 1] = "";
    int length = 0, found = 0;
    PMPI_Info_get_nthkey(info, index, key);
    PMPI_Info_get_valuelen(info, key, &length, &found);
    size_t key_size = strlen(key) + 1;
    char *text = calloc(1, key_size + (size_t)length + 2);
    if (text == NULL)
        return false;
    memcpy(text, key, key_size);
    PMPI_Info_get(info, key, length + 1, text + key_size, &found);
    *hint = (oriel_hint_t){text, text + key_size};
    return true;
}

oriel_status_t oriel_hints_read(MPI_Info info, oriel_hints_t *hints)
{
    int count = 0;
    *hints = (oriel_hints_t){NULL, 0};
    if (info == MPI_INFO_NULL)
        return ORIEL_OK;
    if (ORIEL_HANDLE_BITS(info) == 0 || PMPI_Info_get_nkeys(info, &count) != MPI_SUCCESS)
        return oriel_fail(ORIEL_ERR_ARG, "%#zx is not an info object",
                          (size_t)ORIEL_HANDLE_BITS(info));
    oriel_hint_t *items = calloc((size_t)count + 1, sizeof *items);
    int filled = 0;
    while (items != NULL && filled < count && read_hint(info, filled, &items[filled]))
        filled++;
    oriel_hints_t read = {items, (size_t)filled};
    if (filled < count) {
        oriel_hints_free(read);
        return oriel_fail(ORIEL_ERR_NO_MEM, "out of memory for %d hints", count);
    }
    *hints = read;
    return ORIEL_OK;
}
