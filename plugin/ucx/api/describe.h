/* What `oriel --info` says of this device on this machine. */
#ifndef ORIEL_UCX_API_DESCRIBE_H
#define ORIEL_UCX_API_DESCRIBE_H

#include <oriel/device.h>

void oriel_describe(oriel_emit_fn *emit, void *context);

#endif
