/* What Linux says about this process, for the programs that look for leaks and libraries. */
#ifndef CONFORMANCE_PROCESS_H
#define CONFORMANCE_PROCESS_H

#include <stdint.h>

/* A figure from /proc/self/status, such as "VmRSS" in KiB or "Threads", or -1. */
int64_t process_figure(const char *field);
/* The number of entries in a directory such as /proc/self/fd, or of lines in a file. */
int64_t count_entries(const char *directory);
int64_t count_lines(const char *path);
/* How many distinct files that are mapped into this process have `text` in their path. */
int mapped_files_named(const char *text);

#endif
