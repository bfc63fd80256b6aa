/* Hosts reuse a freed type's handle at once, so only an attribute, whose deletion tells us, makes
 * a cache safe. Setting one costs more than decoding a small type on the stack, and many types are
 * used once. So a small type is cached only by chance: one that is reused soon gets its turn. */
#include "cache.h"

#include "host/progress.h"
#include "host/refusal.h"

#include <sched.h>
#include <stdlib.h>

enum { CACHE_ONE_IN = 61 /* a prime, so that no short cycle of types keeps missing its turn */ };

oriel_shortcut_t oriel_shortcuts[1 << ORIEL_TYPE_HASH_BITS];
static ORIEL_PER_THREAD unsigned uncached_uses;
static int cache_key = MPI_KEYVAL_INVALID;
/* Two threads that both set the attribute would delete each other's. */
static bool is_caching;

static int on_type_free(MPI_Datatype handle, int key, void *value, void *state)
{
    (void)key, (void)state;
    oriel_cached_t *cached = value;
    oriel_shortcut_t *shortcut = &oriel_shortcuts[oriel_type_hash(handle)];
    if (ORIEL_LOAD(shortcut->cached) == cached) {
        ORIEL_STORE(shortcut->handle, (MPI_Datatype)0);
        ORIEL_STORE(shortcut->cached, NULL);
    }
    oriel_builder_destroy(&cached->builder);
    free(cached);
    return MPI_SUCCESS;
}

/* Takes the slot of `handle` if it is free. It matches only once its handle is set. */
static oriel_shortcut_t *claim_shortcut(MPI_Datatype handle, oriel_cached_t *cached)
{
    oriel_shortcut_t *shortcut = &oriel_shortcuts[oriel_type_hash(handle)];
    oriel_cached_t *none = NULL;
    bool is_ours = ORIEL_LOAD(shortcut->cached) == NULL &&
                   __atomic_compare_exchange_n(&shortcut->cached, &none, cached, false,
                                               __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    return is_ours ? shortcut : NULL;
}

static oriel_cached_t *read_attribute(MPI_Datatype handle)
{
    oriel_cached_t *cached = NULL;
    int key = ORIEL_LOAD(cache_key), found = 0;
    if (key != MPI_KEYVAL_INVALID)
        PMPI_Type_get_attr(handle, key, (void *)&cached, &found);
    return found ? cached : NULL;
}

static int refuse_shape(const char *role, oriel_shape_error_t error)
{
    if (error == ORIEL_SHAPE_TOO_DEEP)
        return oriel_refuse(MPI_ERR_TYPE, "the %s datatype nests more than %d constructors", role,
                            ORIEL_DECODE_MAX_NESTING);
    if (error == ORIEL_SHAPE_TOO_LARGE)
        return oriel_refuse(MPI_ERR_TYPE, "the %s datatype has a size or offset of 2^61 or more",
                            role);
    if (error == ORIEL_SHAPE_UNKNOWN)
        return oriel_refuse(MPI_ERR_TYPE, "the %s datatype has an unknown combiner", role);
    return oriel_refuse(MPI_ERR_NO_MEM, "out of memory for the layout of the %s datatype", role);
}

static oriel_shape_error_t add_to_cache(MPI_Datatype handle, oriel_cached_t **result)
{
    oriel_cached_t *cached = calloc(1, sizeof *cached);
    if (cached == NULL)
        return ORIEL_SHAPE_NO_ROOM;
    oriel_datatype_t *bytes = &cached->grains[ORIEL_GRAIN_BYTES];
    oriel_datatype_t *elements = &cached->grains[ORIEL_GRAIN_ELEMENTS];
    oriel_decode(&cached->builder, handle, ORIEL_GRAIN_BYTES, bytes);
    *elements = *bytes;
    if (bytes->element.type == ORIEL_TYPE_SHORT_INT)
        oriel_decode(&cached->builder, handle, ORIEL_GRAIN_ELEMENTS, elements);
    oriel_shape_error_t error = cached->builder.error;

    while (__atomic_exchange_n(&is_caching, true, __ATOMIC_ACQUIRE))
        sched_yield();
    if (cache_key == MPI_KEYVAL_INVALID) {
        int key = MPI_KEYVAL_INVALID;
        PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, on_type_free, &key, NULL);
        ORIEL_STORE(cache_key, key);
    }
    *result = read_attribute(handle);
    if (*result == NULL && error == ORIEL_SHAPE_OK) {
        if (PMPI_Type_set_attr(handle, cache_key, cached) == MPI_SUCCESS)
            *result = cached;
        else
            error = ORIEL_SHAPE_NO_ROOM;
    }
    ORIEL_STORE(is_caching, false);
    if (*result != cached)
        on_type_free(handle, cache_key, cached, NULL);
    return error;
}

/* A send to nobody is the one call in which every host checks that a type is committed, and says
 * so on a communicator of our choice. */
static bool is_committed(MPI_Datatype handle)
{
    static const char buffer;
    return ORIEL_HANDLE_BITS(handle) != 0 && handle != MPI_DATATYPE_NULL &&
           PMPI_Send(&buffer, 1, handle, MPI_PROC_NULL, 0, oriel_private_comm) == MPI_SUCCESS;
}

static int describe_derived(oriel_builder_t *builder, const char *role, MPI_Datatype handle,
                            oriel_grain_t grain, oriel_datatype_t *type)
{
    if (!is_committed(handle))
        return oriel_refuse(MPI_ERR_TYPE, "the %s datatype is %s", role,
                            handle == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL"
                                                        : "not committed, or is not a datatype");
    /* A type with an attribute lacks a shortcut only if another took the slot, now or earlier. */
    oriel_cached_t *cached = NULL;
    if (ORIEL_LOAD(oriel_shortcuts[oriel_type_hash(handle)].cached) != NULL)
        cached = read_attribute(handle);
    if (cached == NULL && ++uncached_uses % CACHE_ONE_IN != 0) {
        oriel_builder_t attempt = *builder;
        oriel_decode(&attempt, handle, grain, type);
        if (attempt.error == ORIEL_SHAPE_OK) {
            *builder = attempt;
            return MPI_SUCCESS;
        }
    }
    if (cached == NULL)
        cached = read_attribute(handle);
    oriel_shape_error_t error = cached != NULL ? ORIEL_SHAPE_OK : add_to_cache(handle, &cached);
    if (cached == NULL)
        return refuse_shape(role, error);
    oriel_shortcut_t *shortcut = claim_shortcut(handle, cached);
    if (shortcut != NULL)
        ORIEL_STORE(shortcut->handle, handle);
    *type = cached->grains[grain];
    return MPI_SUCCESS;
}

int oriel_datatype_describe(oriel_builder_t *builder, const char *role, MPI_Datatype handle,
                            oriel_grain_t grain, oriel_datatype_t *type)
{
    static oriel_cached_t
        predefined[ORIEL_LENGTH(oriel_shortcuts)]; /* no two of them share a hash */
    const oriel_element_t *element = oriel_element_known(handle);
    if (element == NULL)
        return describe_derived(builder, role, handle, grain, type);
    oriel_cached_t *cached = &predefined[oriel_type_hash(handle)];
    oriel_shortcut_t *shortcut = claim_shortcut(handle, cached);
    if (shortcut != NULL) {
        for (oriel_grain_t each = 0; each < ORIEL_LENGTH(cached->grains); each++)
            oriel_decode_element(element, each, &cached->grains[each]);
        ORIEL_STORE(shortcut->handle, handle);
    }
    oriel_decode_element(element, grain, type);
    return MPI_SUCCESS;
}

void oriel_datatype_forget_all(void)
{
    for (size_t i = 0; i < ORIEL_LENGTH(oriel_shortcuts); i++)
        oriel_shortcuts[i] = (oriel_shortcut_t){0};
    if (cache_key != MPI_KEYVAL_INVALID)
        PMPI_Type_free_keyval(&cache_key);
}
