#include "proto/mapped.h"

#include "proto/proto.h"

static oriel_outcome_t start(oriel_target_t *target, oriel_operation_t *operation)
{
    operation->access->route = ORIEL_ROUTE_MAPPED;
    oriel_apply((oriel_memory_t){operation->range.base, &target->control->acc_locks},
                operation->range.offset, operation->action, operation->access);
    return ORIEL_STARTED;
}

const oriel_proto_t oriel_proto_mapped = {.name = "mapped", .start = start};
