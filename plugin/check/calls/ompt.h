/* The order that LLVM's and Intel's OpenMP give, through the standard's interface for tools. */
#ifndef ORIEL_CHECK_CALLS_OMPT_H
#define ORIEL_CHECK_CALLS_OMPT_H

#include <stdbool.h>

/* Such a runtime also serves programs built by GCC, and then tells of their tasks itself. */
extern bool oriel_ompt_is_in_use;

#endif
