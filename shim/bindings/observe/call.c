#include "call.h"

#include "host/stop.h"

#include <stdlib.h>

const oriel_observer_t *oriel_observer;
pthread_mutex_t oriel_observer_lock = PTHREAD_MUTEX_INITIALIZER;

void *oriel_observer_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory == NULL)
        oriel_stop("--check has no memory to follow the program's messages");
    return memory;
}
