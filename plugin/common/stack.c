#include "stack.h"

#include <link.h>
#include <pthread.h>

static int add_thread_local_data(struct dl_phdr_info *object, size_t unused, void *total)
{
    (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + 4 * object->dlpi_phdr[i].p_align;
    return 0;
}

size_t oriel_stack_size(void)
{
    size_t size = 2 << 20;
    dl_iterate_phdr(add_thread_local_data, &size);
    return size;
}

/* Sets the default to `size` if it is less than `below`. Returns the old default if so, else 0. */
static size_t set_default(size_t size, size_t below)
{
    pthread_attr_t attributes;
    size_t old = 0;
    if (pthread_getattr_default_np(&attributes) != 0)
        return 0;
    if (pthread_attr_getstacksize(&attributes, &old) != 0 || old >= below ||
        pthread_attr_setstacksize(&attributes, size) != 0 ||
        pthread_setattr_default_np(&attributes) != 0)
        old = 0;
    pthread_attr_destroy(&attributes);
    return old;
}

size_t oriel_stack_raise_default(void)
{
    size_t size = oriel_stack_size();
    return set_default(size, size);
}

void oriel_stack_restore_default(size_t old)
{
    if (old != 0)
        set_default(old, (size_t)-1);
}
