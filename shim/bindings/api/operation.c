#include "operation.h"

#include "datatype/cache.h"
#include "forward.h"
#include "host/progress.h"
#include "object/epoch.h"
#include "object/raise.h"
#include "object/request.h"

/* Room for the nodes of three small types, such as subarrays of seven dimensions. */
enum { STACK_WORDS = 320, FIRST_PAGE = 4096 };

typedef struct side {
    const char *role;
    int64_t bytes;
    const oriel_datatype_t *type; /* like `buffer`, unset if the count is 0 */
    oriel_buffer_t buffer;
} side_t;

typedef struct plan {
    oriel_builder_t builder;
    oriel_grain_t grain;
    bool sends, fetches;
    bool is_outside_epoch; /* so no later call would complete it */
    side_t origin, result, target;
    oriel_verb_t verb; /* as the device will see it */
    oriel_op_t op;
    oriel_type_t type;
    oriel_datatype_t *spare; /* room for a description of each side */
} plan_t;

/* Gives `count` copies of a type the simplest form that takes no new node. */
static ORIEL_OUTLINE void fold_count(plan_t *plan, side_t *side, oriel_datatype_t *room)
{
    int64_t extent = side->type->shape.node.extent;
    if (!oriel_shape_absorbs(&side->type->shape, extent)) {
        oriel_builder_times(&plan->builder, extent, side->buffer.count);
        return;
    }
    *room = *side->type;
    oriel_shape_repeat(&plan->builder, &room->shape, side->buffer.count, extent);
    side->buffer.layout = &room->shape.node;
    side->buffer.count = 1;
}

ORIEL_INLINE int describe_side(plan_t *plan, const char *role, const oriel_side_t *given,
                               bool is_target, side_t *side)
{
    oriel_datatype_t *room = plan->spare++;
    side->role = role;
    side->bytes = 0;
    if (ORIEL_UNLIKELY(given->count <= 0))
        return given->count == 0 ? MPI_SUCCESS
                                 : oriel_refuse(MPI_ERR_COUNT, "the %s count %jd is negative", role,
                                                (intmax_t)given->count);
    side->type = oriel_datatype_recall(given->type, plan->grain);
    if (side->type == NULL) {
        side->type = room;
        int class = oriel_datatype_describe(&plan->builder, role, given->type, plan->grain, room);
        if (class != MPI_SUCCESS)
            return class;
    }

    const oriel_layout_t *node = &side->type->shape.node;
    bool is_too_long = __builtin_mul_overflow(node->size, given->count, &side->bytes) ||
                       side->bytes >= ORIEL_SHAPE_LIMIT;
    side->buffer = (oriel_buffer_t){(void *)given->address, node, given->count};
    /* A target has no address that could absorb the offset of a run. */
    if (node->kind == ORIEL_LAYOUT_RUN && (given->count == 1 || node->extent == node->size) &&
        (!is_target || node->offset == 0)) {
        side->buffer.address = (void *)((uintptr_t)given->address + (uintptr_t)node->offset);
        side->buffer.layout = NULL;
    } else if (given->count > 1 && side->bytes > 0) {
        fold_count(plan, side, room);
    }
    if (ORIEL_UNLIKELY(is_too_long || plan->builder.error != ORIEL_SHAPE_OK))
        return oriel_refuse(MPI_ERR_COUNT, "the %s count %jd spans 2^61 bytes or more", role,
                            (intmax_t)given->count);
    return MPI_SUCCESS;
}

ORIEL_INLINE int describe_sides(const oriel_operation_t *operation, plan_t *plan)
{
    int class = MPI_SUCCESS;
    if (plan->sends)
        class = describe_side(plan, "origin", &operation->origin, false, &plan->origin);
    if (class == MPI_SUCCESS && plan->fetches)
        class = describe_side(plan, operation->verb == ORIEL_VERB_GET ? "origin" : "result",
                              &operation->result, false, &plan->result);
    if (class == MPI_SUCCESS)
        class = describe_side(plan, "target", &operation->target, true, &plan->target);
    return class;
}

ORIEL_INLINE int read_op(const oriel_operation_t *operation, oriel_op_t *op)
{
    const oriel_known_op_t *known = oriel_op_slot(operation->op);
    if (known->handle != operation->op || known->bit == 0)
        return oriel_refuse(MPI_ERR_OP, "the operation is %s",
                            operation->op == MPI_OP_NULL ? "MPI_OP_NULL" : "not a predefined one");
    if (known->op == ORIEL_OP_NO_OP && operation->verb == ORIEL_VERB_ACCUMULATE)
        return oriel_refuse(MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
    *op = known->op;
    return MPI_SUCCESS;
}

/* The unsigned integer as long as `element`, or ORIEL_TYPE_COUNT. */
static oriel_type_t bits_of(const oriel_element_t *element)
{
    static const oriel_type_t types[] = {ORIEL_TYPE_UINT8, ORIEL_TYPE_UINT16, ORIEL_TYPE_UINT32,
                                         ORIEL_TYPE_UINT64};
    for (size_t i = 0; i < ORIEL_LENGTH(types); i++) {
        if (element->size == 1 << i && element->type != ORIEL_TYPE_SHORT_INT)
            return types[i];
    }
    return ORIEL_TYPE_COUNT;
}

static ORIEL_COLD int check_derived_atomic(const char *call, oriel_win_t *win, plan_t *plan)
{
    const side_t *side = &plan->target;
    bool is_one_element =
        side->bytes > 0 && side->bytes == side->type->element.size && side->buffer.layout == NULL;
    bool can_serve = plan->verb == ORIEL_VERB_FETCH_AND_OP ? side->bytes > 0 : is_one_element;
    if (!can_serve || !oriel_misuse_tolerate(call, win, ORIEL_MISUSE_DERIVED_ATOMIC))
        return oriel_refuse(MPI_ERR_TYPE, "the datatype must be a predefined one");
    if (!is_one_element)
        plan->verb = ORIEL_VERB_GET_ACCUMULATE;
    return MPI_SUCCESS;
}

static ORIEL_COLD int check_unsuited(const char *call, oriel_win_t *win, plan_t *plan)
{
    const oriel_element_t *element = &plan->target.type->element;
    if (plan->verb == ORIEL_VERB_COMPARE_AND_SWAP) {
        plan->type = bits_of(element);
        if (plan->type != ORIEL_TYPE_COUNT &&
            oriel_misuse_tolerate(call, win, ORIEL_MISUSE_SWAP_OF_ANY_TYPE))
            return MPI_SUCCESS;
        return oriel_refuse(MPI_ERR_TYPE, "%s is not an integer, logical or byte type",
                            element->name);
    }
    bool is_byte = element->type == ORIEL_TYPE_UINT8 && (element->ops & 1 << ORIEL_OP_BAND);
    if (is_byte && plan->op <= ORIEL_OP_BXOR &&
        oriel_misuse_tolerate(call, win, ORIEL_MISUSE_ARITHMETIC_ON_BYTES))
        return MPI_SUCCESS;
    return oriel_refuse(MPI_ERR_OP, "%s is not defined for %s", oriel_op_name(plan->op),
                        element->name);
}

/* Without arithmetic, an accumulate on a mixture of types can work on its bytes. */
static ORIEL_COLD int check_mixed(const oriel_operation_t *operation, oriel_win_t *win,
                                  plan_t *plan)
{
    if (operation->verb >= ORIEL_VERB_FETCH_AND_OP ||
        (plan->op != ORIEL_OP_REPLACE && plan->op != ORIEL_OP_NO_OP) ||
        !oriel_misuse_tolerate(operation->call, win, ORIEL_MISUSE_REPLACE_OF_MIXED_TYPE))
        return oriel_refuse(MPI_ERR_TYPE, "the target datatype mixes predefined types");
    plan->grain = ORIEL_GRAIN_BYTES;
    plan->type = ORIEL_TYPE_UINT8;
    plan->spare -= plan->sends + plan->fetches + 1;
    return describe_sides(operation, plan);
}

/* An accumulate works on one kind of element, which its operation must suit. */
ORIEL_INLINE int check_elements(const oriel_operation_t *operation, oriel_win_t *win, plan_t *plan)
{
    const char *call = operation->call;
    const side_t *side = &plan->target;
    if (plan->verb >= ORIEL_VERB_FETCH_AND_OP && (!side->type->is_predefined || side->bytes == 0)) {
        int class = check_derived_atomic(call, win, plan);
        if (class != MPI_SUCCESS)
            return class;
    }
    if (side->bytes == 0)
        return MPI_SUCCESS;
    const oriel_element_t *element = &side->type->element;
    plan->type = element->type;
    if (plan->verb < ORIEL_VERB_ACCUMULATE)
        return MPI_SUCCESS;
    if (element->type == ORIEL_TYPE_COUNT)
        return check_mixed(operation, win, plan);
    int needed = plan->verb == ORIEL_VERB_COMPARE_AND_SWAP ? ORIEL_CAN_SWAP : 1 << plan->op;
    return element->ops & needed ? MPI_SUCCESS : check_unsuited(call, win, plan);
}

static bool elements_match(oriel_grain_t grain, const oriel_element_t *a, const oriel_element_t *b)
{
    if (grain == ORIEL_GRAIN_ELEMENTS)
        return a->type == b->type && a->size == b->size;
    return a->signature == b->signature || a->signature == 0 || b->signature == 0;
}

/* Whether a side that is unlike the target can be used as if it held the target's elements. */
static ORIEL_COLD bool can_reinterpret(const plan_t *plan, const side_t *side)
{
    const oriel_element_t *own = &side->type->element, *target = &plan->target.type->element;
    if (plan->grain == ORIEL_GRAIN_BYTES)
        return side->bytes == plan->target.bytes || own->size == target->size;
    if (side->bytes != plan->target.bytes)
        return false;
    if (own->type == ORIEL_TYPE_SHORT_INT || target->type == ORIEL_TYPE_SHORT_INT)
        return false; /* whose padding counts as bytes here */
    bool has_same_size = own->type != ORIEL_TYPE_COUNT && own->size == target->size;
    if (side == &plan->result || plan->op == ORIEL_OP_REPLACE)
        return has_same_size || side->buffer.layout == NULL;
    return has_same_size && own->type <= ORIEL_TYPE_UINT64 && target->type <= ORIEL_TYPE_UINT64;
}

static ORIEL_COLD bool tolerate_unlike(const char *call, oriel_win_t *win, const plan_t *plan,
                                       const side_t *side)
{
    oriel_misuse_t misuse = plan->grain == ORIEL_GRAIN_BYTES ? ORIEL_MISUSE_PUT_OF_UNLIKE_TYPES
                            : side == &plan->result          ? ORIEL_MISUSE_RESULT_OF_UNLIKE_TYPE
                            : plan->op == ORIEL_OP_REPLACE   ? ORIEL_MISUSE_REPLACE_OF_UNLIKE_TYPES
                                                             : ORIEL_MISUSE_UNLIKE_SIGNEDNESS;
    return can_reinterpret(plan, side) && oriel_misuse_tolerate(call, win, misuse);
}

/* As with a send and a receive, `to` may have room to spare. */
ORIEL_INLINE int check_match(const char *call, oriel_win_t *win, const plan_t *plan,
                             const side_t *from, const side_t *to)
{
    if (from->bytes > 0 && to->bytes > 0 &&
        !elements_match(plan->grain, &from->type->element, &to->type->element) &&
        !tolerate_unlike(call, win, plan, from == &plan->target ? to : from))
        return oriel_refuse(MPI_ERR_TYPE, "the %s holds %s, but the %s holds %s", from->role,
                            from->type->element.name, to->role, to->type->element.name);
    if (from->bytes > to->bytes)
        return oriel_refuse(MPI_ERR_TRUNCATE, "the %s's %jd bytes do not fit in the %s's %jd",
                            from->role, (intmax_t)from->bytes, to->role, (intmax_t)to->bytes);
    return MPI_SUCCESS;
}

/* NULL is MPI_BOTTOM, which is a buffer only for a type that holds addresses. */
static int check_buffer(const void *address, const side_t *side)
{
    if (address == NULL && side->bytes > 0 && side->type->shape.node.low < FIRST_PAGE)
        return oriel_refuse(MPI_ERR_BUFFER, "the %s buffer is NULL", side->role);
    return MPI_SUCCESS;
}

ORIEL_INLINE int check_transfer(const oriel_operation_t *operation, oriel_win_t *win,
                                const plan_t *plan)
{
    int class = MPI_SUCCESS;
    if (plan->sends)
        class = check_match(operation->call, win, plan, &plan->origin, &plan->target);
    if (class == MPI_SUCCESS && plan->fetches)
        class = check_match(operation->call, win, plan, &plan->target, &plan->result);
    if (class == MPI_SUCCESS && plan->sends)
        class = check_buffer(operation->origin.address, &plan->origin);
    if (class == MPI_SUCCESS && plan->fetches && plan->target.bytes > 0)
        class = check_buffer(operation->result.address, &plan->result);
    if (class == MPI_SUCCESS && operation->verb == ORIEL_VERB_COMPARE_AND_SWAP &&
        operation->compare == NULL)
        class = oriel_refuse(MPI_ERR_BUFFER, "the compare buffer is NULL");
    return class;
}

/* The drain here shows, before any byte moves, that the device can complete the operation. */
static ORIEL_COLD int check_outside_epoch(const oriel_operation_t *operation, oriel_win_t *win,
                                          plan_t *plan)
{
    oriel_misuse_t misuse = ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_LOCK
                                ? ORIEL_MISUSE_OPERATION_ON_UNLOCKED_RANK
                                : ORIEL_MISUSE_OPERATION_WITHOUT_EPOCH;
    oriel_status_t status = oriel_epoch_drain(operation->call, win, misuse);
    if (status == ORIEL_DECLINED)
        return oriel_epoch_error_target(win, operation->rank,
                                        "is not the target of an access epoch");
    plan->is_outside_epoch = true;
    return oriel_status_class(status);
}

ORIEL_INLINE int check_target(const oriel_operation_t *operation, oriel_win_t *win, plan_t *plan)
{
    int rank = operation->rank;
    if (!oriel_win_has_rank(win, rank))
        return oriel_refuse_rank(win, rank);
    if (operation->disp < 0 && win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return oriel_refuse(MPI_ERR_DISP, "the target displacement %jd is negative",
                            (intmax_t)operation->disp);
    if (ORIEL_LOAD(win->epoch) != ORIEL_EPOCH_AFTER_FENCE &&
        ORIEL_LOAD(win->epoch) != ORIEL_EPOCH_FENCE && !oriel_win_reaches(win, rank))
        return check_outside_epoch(operation, win, plan);
    if (operation->has_request && !oriel_win_is_passive(win) &&
        !oriel_misuse_tolerate(operation->call, win, ORIEL_MISUSE_REQUEST_WITHOUT_LOCK))
        return oriel_epoch_error_target(win, rank, "must be locked for a call with a request");
    return MPI_SUCCESS;
}

ORIEL_INLINE int check(const oriel_operation_t *operation, oriel_win_t *win, plan_t *plan)
{
    int class = MPI_SUCCESS;
    if (operation->has_request && operation->request == NULL)
        return oriel_refuse_null("request");
    if (oriel_verb_takes_op(operation->verb))
        class = read_op(operation, &plan->op);
    if (class == MPI_SUCCESS)
        class = describe_sides(operation, plan);
    if (class == MPI_SUCCESS)
        class = check_elements(operation, win, plan);
    if (class != MPI_SUCCESS || operation->rank == MPI_PROC_NULL)
        return class;
    class = check_transfer(operation, win, plan);
    return class == MPI_SUCCESS ? check_target(operation, win, plan) : class;
}

/* An origin that is shorter than the target updates only its start, but all of it is fetched. */
static ORIEL_COLD oriel_status_t fetch_whole_target(oriel_win_t *win, oriel_access_t access,
                                                    int64_t bytes, const int *counter)
{
    /* The notified call that follows will refuse a bad counter, and no byte may move before. */
    int count;
    if (counter != NULL &&
        (oriel_device.MPID_Win_get_num_notify(win->device, access.rank, &count) != ORIEL_OK ||
         (unsigned)*counter >= (unsigned)count))
        return ORIEL_OK;
    oriel_dev_request_t *pending = NULL;
    access.op = ORIEL_OP_NO_OP;
    access.bytes = bytes;
    access.request = &pending;
    oriel_status_t status = oriel_device.MPID_Get_accumulate(win->device, &access);
    if (pending != NULL)
        oriel_device.MPID_Request_wait(pending);
    return status;
}

ORIEL_INLINE oriel_status_t perform(const oriel_operation_t *operation, oriel_win_t *win,
                                    const plan_t *plan, const int *counter,
                                    oriel_dev_request_t **pending)
{
    static const oriel_buffer_t unused;
    oriel_access_t access; /* set field by field: clearing it first takes a slow string store */
    access.rank = operation->rank;
    access.disp = operation->disp;
    access.bytes = plan->sends ? plan->origin.bytes : plan->target.bytes;
    access.target = counter == NULL || plan->target.bytes > 0 ? plan->target.buffer : unused;
    access.origin = plan->sends && access.bytes > 0 ? plan->origin.buffer : unused;
    access.result =
        plan->fetches && (counter == NULL || plan->target.bytes > 0) ? plan->result.buffer : unused;
    access.compare = operation->compare;
    access.type = plan->type;
    access.op = plan->op;
    access.request = operation->has_request && !plan->is_outside_epoch ? pending : NULL;

    oriel_status_t status = ORIEL_OK;
    if (plan->fetches && access.bytes < plan->target.bytes)
        status = fetch_whole_target(win, access, plan->target.bytes, counter);
    if (status == ORIEL_OK && counter != NULL)
        status = oriel_verb_notify(plan->verb, win->device, &access, *counter);
    else if (status == ORIEL_OK && access.bytes > 0)
        status = oriel_verb_dispatch(plan->verb, win->device, &access);
    if (ORIEL_UNLIKELY(plan->is_outside_epoch) && status == ORIEL_OK)
        return oriel_device.MPID_Win_drain(win->device);
    if (status == ORIEL_OK)
        oriel_epoch_note_operation(win);
    return status;
}

/* `counter` is NULL for a plain operation, which thus pays nothing for the others. */
ORIEL_INLINE int run(const oriel_operation_t *operation, const int *counter)
{
    if (operation->has_request && operation->request != NULL)
        *operation->request = MPI_REQUEST_NULL;
    oriel_win_t *win = oriel_win_lookup(operation->handle);
    if (win == NULL)
        return oriel_forward_operation(operation);
    oriel_progress_prepare(win->members);

    int64_t stack[STACK_WORDS];
    oriel_datatype_t spare[3];
    plan_t plan;
    plan.spare = spare;
    plan.builder = oriel_builder_on(stack, sizeof stack);
    plan.grain =
        operation->verb >= ORIEL_VERB_ACCUMULATE ? ORIEL_GRAIN_ELEMENTS : ORIEL_GRAIN_BYTES;
    plan.sends = oriel_verb_sends(operation->verb, operation->op);
    plan.fetches = oriel_verb_fetches(operation->verb);
    plan.is_outside_epoch = false;
    plan.verb = operation->verb;
    plan.op = ORIEL_OP_REPLACE;
    if (counter != NULL)
        plan.type = ORIEL_TYPE_UINT8;
    oriel_dev_request_t *pending = NULL;
    int class = check(operation, win, &plan);
    if (class == MPI_SUCCESS && operation->rank != MPI_PROC_NULL &&
        (plan.target.bytes > 0 || counter != NULL))
        class = oriel_status_class(perform(operation, win, &plan, counter, &pending));
    if (class != MPI_SUCCESS)
        return oriel_raise(operation->call, win, class);
    return operation->has_request ? oriel_request_issue(win, pending, operation->request)
                                  : MPI_SUCCESS;
}

int oriel_operation_run(const oriel_operation_t *operation)
{
    return run(operation, NULL);
}

int oriel_operation_run_notified(const oriel_operation_t *operation, int counter)
{
    return run(operation, &counter);
}
