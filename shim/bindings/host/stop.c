#include "stop.h"

#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void oriel_stop_with_status(const char *text, int exit_status)
{
    oriel_last_words(text);
    /* Hosts take this handle for the whole job even where only sessions have started them. */
    if (oriel_runtime_has_mpi())
        PMPI_Abort(MPI_COMM_WORLD, exit_status);
    _exit(exit_status);
}

void oriel_stop_with_text(const char *text)
{
    oriel_stop_with_status(text, EXIT_FAILURE);
}

void oriel_stop(const char *format, ...)
{
    char text[ORIEL_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    oriel_stop_with_text(text);
}
