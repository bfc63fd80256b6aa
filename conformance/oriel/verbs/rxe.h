/* The counters of the Soft-RoCE device rxe0. */
#ifndef CONFORMANCE_RXE_H
#define CONFORMANCE_RXE_H

#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The pause lets acknowledgements arrive, and outlasts the kernel's cache of the counter. */
static inline int64_t rxe_counter(const char *name)
{
    enum { QUIET_MICROSECONDS = 50000 };
    char path[128], text[32] = "";
    usleep(QUIET_MICROSECONDS);
    snprintf(path, sizeof path, "/sys/class/infiniband/rxe0/ports/1/hw_counters/%s", name);
    FILE *counter = fopen(path, "r");
    if (counter == NULL) {
        perror("cannot read the counters of rxe0");
        abort();
    }
    CHECK(fgets(text, sizeof text, counter) != NULL);
    fclose(counter);
    return strtoll(text, NULL, 10);
}

#endif
