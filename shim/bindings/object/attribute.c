#include "attribute.h"

#include "host/runtime.h"
#include "raise.h"

#include <oriel/notify.h>
#include <stdlib.h>
#include <string.h>

/* A key is this tag plus an index. No host issues one like it, and all refuse it. */
enum { KEY_TAG = 0x0e000000, KEY_MAX = 1 << 20 };

typedef struct keyval {
    oriel_deleter_t deleter;
    int references; /* the application's and its attributes'; with none the slot is free */
    bool is_freed;
} keyval_t;

typedef struct oriel_attribute {
    LIST_ENTRY(oriel_attribute) link;
    int key;
    MPI_Aint value;
    oriel_language_t language;
} attribute_t;

static pthread_mutex_t keyvals_lock = PTHREAD_MUTEX_INITIALIZER;
static keyval_t *keyvals;
static int keyval_count, first_maybe_free;

bool oriel_keyval_is_for_windows(int key)
{
    return key >= KEY_TAG && key < KEY_TAG + KEY_MAX;
}

/* Under the lock. */
static keyval_t *find_keyval(int key)
{
    bool exists = oriel_keyval_is_for_windows(key) && key - KEY_TAG < keyval_count &&
                  keyvals[key - KEY_TAG].references > 0;
    return exists ? &keyvals[key - KEY_TAG] : NULL;
}

static int refuse_key(int key)
{
    if (oriel_abi_is_predefined_key(key))
        return oriel_refuse(MPI_ERR_KEYVAL, "key %#x is predefined", (unsigned)key);
    return oriel_refuse(MPI_ERR_KEYVAL, "key %#x is not a window's keyval, or has been freed",
                        (unsigned)key);
}

/* A keyval that has been freed still serves its attributes, but takes no new ones. */
static bool hold_keyval(int key, bool may_be_freed)
{
    pthread_mutex_lock(&keyvals_lock);
    keyval_t *keyval = find_keyval(key);
    bool is_valid = keyval != NULL && (may_be_freed || !keyval->is_freed);
    if (is_valid)
        keyval->references++;
    pthread_mutex_unlock(&keyvals_lock);
    return is_valid;
}

static void release_keyval(int key)
{
    pthread_mutex_lock(&keyvals_lock);
    if (--keyvals[key - KEY_TAG].references == 0 && key - KEY_TAG < first_maybe_free)
        first_maybe_free = key - KEY_TAG;
    pthread_mutex_unlock(&keyvals_lock);
}

static bool grow_keyvals(void)
{
    int count = keyval_count > 0 ? 2 * keyval_count : 16;
    keyval_t *grown = count <= KEY_MAX ? realloc(keyvals, (size_t)count * sizeof *grown) : NULL;
    if (grown == NULL)
        return false;
    memset(grown + keyval_count, 0, (size_t)(count - keyval_count) * sizeof *grown);
    keyvals = grown;
    keyval_count = count;
    return true;
}

int oriel_keyval_create(oriel_deleter_t deleter, int *key)
{
    static const char call[] = "MPI_Win_create_keyval";
    if (key == NULL)
        return oriel_raise(call, NULL, oriel_refuse_null("win_keyval"));
    pthread_mutex_lock(&keyvals_lock);
    while (first_maybe_free < keyval_count && keyvals[first_maybe_free].references > 0)
        first_maybe_free++;
    bool has_room = first_maybe_free < keyval_count || grow_keyvals();
    if (has_room) {
        keyvals[first_maybe_free] = (keyval_t){.deleter = deleter, .references = 1};
        *key = KEY_TAG + first_maybe_free;
    }
    pthread_mutex_unlock(&keyvals_lock);
    if (has_room)
        return MPI_SUCCESS;
    return oriel_raise(
        call, NULL, oriel_refuse(MPI_ERR_NO_MEM, "no room for a keyval; the limit is %d", KEY_MAX));
}

int oriel_keyval_free(int *key)
{
    static const char call[] = "MPI_Win_free_keyval";
    if (key == NULL)
        return oriel_raise(call, NULL, oriel_refuse_null("win_keyval"));
    pthread_mutex_lock(&keyvals_lock);
    keyval_t *keyval = find_keyval(*key);
    bool is_valid = keyval != NULL && !keyval->is_freed;
    if (is_valid)
        keyval->is_freed = true;
    pthread_mutex_unlock(&keyvals_lock);
    if (!is_valid)
        return oriel_raise(call, NULL, refuse_key(*key));
    release_keyval(*key);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* Under the window's guard. */
static attribute_t *find_attribute(oriel_win_t *win, int key)
{
    attribute_t *attribute = LIST_FIRST(&win->attributes);
    while (attribute != NULL && attribute->key != key)
        attribute = LIST_NEXT(attribute, link);
    return attribute;
}

/* C sees what Fortran stored through a pointer to it; Fortran sees C's address as an integer. */
static MPI_Aint value_for(const attribute_t *attribute, oriel_language_t language)
{
    bool is_indirect =
        language == ORIEL_LANGUAGE_C && attribute->language == ORIEL_LANGUAGE_FORTRAN;
    return is_indirect ? (MPI_Aint)&attribute->value : attribute->value;
}

static int call_deleter(MPI_Win handle, const attribute_t *attribute)
{
    pthread_mutex_lock(&keyvals_lock);
    oriel_deleter_t deleter = keyvals[attribute->key - KEY_TAG].deleter;
    pthread_mutex_unlock(&keyvals_lock);
    if (deleter.c != NULL)
        return deleter.c(handle, attribute->key, (void *)value_for(attribute, ORIEL_LANGUAGE_C),
                         (void *)deleter.state);
    oriel_fint_t win = oriel_win_to_int(handle), key = attribute->key, code = MPI_SUCCESS;
    MPI_Aint value = attribute->value;
    if (deleter.fortran != NULL)
        deleter.fortran(&win, &key, &value, &deleter.state, &code);
    return code;
}

/* The attribute is off the list while its callback runs, so the callback may use any attribute
 * routine on the window. If it fails, the attribute goes back. */
static int delete_attribute(oriel_win_t *win, int key)
{
    pthread_mutex_lock(&win->guard);
    attribute_t *attribute = find_attribute(win, key);
    if (attribute != NULL)
        LIST_REMOVE(attribute, link);
    pthread_mutex_unlock(&win->guard);
    if (attribute == NULL)
        return MPI_SUCCESS;

    int code = call_deleter(win->handle, attribute);
    if (code == MPI_SUCCESS) {
        release_keyval(key);
        free(attribute);
        return code;
    }
    pthread_mutex_lock(&win->guard);
    LIST_INSERT_HEAD(&win->attributes, attribute, link);
    pthread_mutex_unlock(&win->guard);
    return oriel_refuse(code, "the delete callback of key %#x returned %d", (unsigned)key, code);
}

int oriel_attributes_delete_all(const char *call, oriel_win_t *win)
{
    while (!LIST_EMPTY(&win->attributes)) {
        int code = delete_attribute(win, LIST_FIRST(&win->attributes)->key);
        if (code != MPI_SUCCESS)
            return oriel_raise_code(call, win, code);
    }
    return MPI_SUCCESS;
}

/* Fails if the key has a value, which another thread may have given it meanwhile. */
static bool add_attribute(oriel_win_t *win, attribute_t *attribute)
{
    pthread_mutex_lock(&win->guard);
    bool is_unset = find_attribute(win, attribute->key) == NULL;
    if (is_unset)
        LIST_INSERT_HEAD(&win->attributes, attribute, link);
    pthread_mutex_unlock(&win->guard);
    return is_unset;
}

int oriel_attribute_set(MPI_Win handle, int key, MPI_Aint value, oriel_language_t language)
{
    static const char call[] = "MPI_Win_set_attr";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (!hold_keyval(key, false))
        return oriel_raise(call, win, refuse_key(key));
    attribute_t *attribute = malloc(sizeof *attribute);
    if (attribute == NULL) {
        release_keyval(key);
        return oriel_raise(call, win, oriel_refuse_memory());
    }
    *attribute = (attribute_t){.key = key, .value = value, .language = language};
    while (!add_attribute(win, attribute)) {
        int code = delete_attribute(win, key);
        if (code != MPI_SUCCESS) {
            free(attribute);
            release_keyval(key);
            return oriel_raise_code(call, win, code);
        }
    }
    return MPI_SUCCESS;
}

/* All three are 0 where the device has no notified access. */
static bool get_notify_bound(oriel_win_t *win, int key, bool is_c, MPI_Aint *value)
{
    static const int counts[] = {0, ORIEL_NOTIFY_SUGGESTED, ORIEL_NOTIFY_MAX};
    static const MPI_Count values[] = {0, INT64_MAX};
    if (key < MPIX_WIN_NOTIFICATION_NUM_SB || key > MPIX_WIN_NOTIFICATION_VALUE_UB)
        return false;
    int own;
    bool has_some = !win->is_declined && oriel_device.MPID_Win_get_num_notify(
                                             win->device, win->members->rank, &own) == ORIEL_OK;
    if (key == MPIX_WIN_NOTIFICATION_VALUE_UB) {
        *value = is_c ? (MPI_Aint)&values[has_some] : values[has_some];
    } else {
        const int *count = &counts[has_some ? 1 + key - MPIX_WIN_NOTIFICATION_NUM_SB : 0];
        *value = is_c ? (MPI_Aint)count : *count;
    }
    return true;
}

static bool get_predefined(oriel_win_t *win, int key, oriel_language_t language, MPI_Aint *value)
{
    bool is_c = language == ORIEL_LANGUAGE_C;
    if (!oriel_abi_is_predefined_key(key))
        return get_notify_bound(win, key, is_c, value);
    switch (is_c ? key : key - ORIEL_FORTRAN_KEY_SHIFT) {
    case MPI_WIN_BASE:
        *value = (MPI_Aint)win->base;
        return true;
    case MPI_WIN_SIZE:
        *value = is_c ? (MPI_Aint)&win->size : win->size;
        return true;
    case MPI_WIN_DISP_UNIT:
        *value = is_c ? (MPI_Aint)&win->disp_unit : win->disp_unit;
        return true;
    case MPI_WIN_CREATE_FLAVOR:
        *value = is_c ? (MPI_Aint)&win->flavor : win->flavor;
        return true;
    case MPI_WIN_MODEL:
        *value = is_c ? (MPI_Aint)&win->model : win->model;
        return true;
    default:
        return false;
    }
}

int oriel_attribute_get(MPI_Win handle, int key, oriel_language_t language, void *value, int *flag)
{
    static const char call[] = "MPI_Win_get_attr";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (value == NULL || flag == NULL)
        return oriel_raise(call, win, oriel_refuse_null("attribute_val or flag"));
    MPI_Aint found = 0;
    bool is_set = get_predefined(win, key, language, &found);
    if (!is_set) {
        if (!hold_keyval(key, true))
            return oriel_raise(call, win, refuse_key(key));
        pthread_mutex_lock(&win->guard);
        const attribute_t *attribute = find_attribute(win, key);
        is_set = attribute != NULL;
        if (is_set)
            found = value_for(attribute, language);
        pthread_mutex_unlock(&win->guard);
        release_keyval(key);
    }
    if (is_set)
        memcpy(value, &found, sizeof found);
    *flag = is_set;
    return MPI_SUCCESS;
}

int oriel_attribute_delete(MPI_Win handle, int key)
{
    static const char call[] = "MPI_Win_delete_attr";
    oriel_win_t *win = oriel_win_lookup_any(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (!hold_keyval(key, true))
        return oriel_raise(call, win, refuse_key(key));
    int code = delete_attribute(win, key);
    release_keyval(key);
    return code == MPI_SUCCESS ? code : oriel_raise_code(call, win, code);
}
