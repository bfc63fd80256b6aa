/* The kernel-copy protocol's one message. See copy.c. */
#ifndef ORIEL_UCX_PROTO_COPY_H
#define ORIEL_UCX_PROTO_COPY_H

#include "win/window.h"

/* The payload of ORIEL_MSG_COPY_HELP. The header's value is the word in the origin's mailbox. */
typedef struct oriel_copy_half {
    int64_t offset; /* in the window */
    int64_t buffer; /* an address at the origin */
    int32_t bytes, is_put;
} oriel_copy_half_t;

oriel_handler_fn oriel_copy_receive_half;

#endif
