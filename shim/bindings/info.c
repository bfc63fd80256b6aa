/* Hints, on their way to the device and back. */
#include "info.h"

#include "error.h"
#include "runtime.h"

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

ORIEL_EXPORT int oriel_MPI_Win_set_info(MPI_Win handle, MPI_Info info)
{
    static const char call[] = "MPI_Win_set_info";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    oriel_hints_t hints;
    oriel_status_t status = oriel_hints_read(info, &hints);
    if (status == ORIEL_ERR_ARG)
        return oriel_raise(call, win, MPI_ERR_INFO);
    if (status == ORIEL_OK)
        status = oriel_device.MPID_Win_set_info(win->device, hints);
    oriel_hints_free(hints);
    return oriel_finish(call, win, status);
}

/* What the host would refuse is left out, since the refusal might end the job. */
static void add_hint(void *info, const char *key, const char *value)
{
    if (*key != '\0' && strlen(key) < MPI_MAX_INFO_KEY && *value != '\0' &&
        strlen(value) < MPI_MAX_INFO_VAL)
        PMPI_Info_set(*(MPI_Info *)info, key, value);
}

ORIEL_EXPORT int oriel_MPI_Win_get_info(MPI_Win handle, MPI_Info *info)
{
    static const char call[] = "MPI_Win_get_info";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (info == NULL)
        return oriel_raise(call, win, oriel_refuse_null("info_used"));
    int code = PMPI_Info_create(info);
    if (code != MPI_SUCCESS)
        return code;
    oriel_status_t status = oriel_device.MPID_Win_get_info(win->device, add_hint, info);
    if (status != ORIEL_OK)
        PMPI_Info_free(info);
    return oriel_finish(call, win, status);
}
