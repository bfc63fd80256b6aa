#include "win/request.h"

#include "progress/engine.h"

#include <stdlib.h>

oriel_dev_request_t *oriel_request_new(int rank)
{
    oriel_dev_request_t *request = oriel_must(malloc(sizeof *request));
    *request = (oriel_dev_request_t){.rank = rank};
    return request;
}

void oriel_request_complete(oriel_dev_request_t *request)
{
    void (*callback)(void *) = request->callback;
    void *context = request->context;
    if (ORIEL_UNLIKELY(request->is_refused))
        ucs_list_add_tail(&request->target->refused_requests, &request->link);
    oriel_store_release(&request->is_complete, true);
    if (callback != NULL)
        callback(context);
}

static void move_error(oriel_dev_request_t *request, oriel_range_error_t *to)
{
    oriel_range_error_add(to, request->error);
    request->error.threads = 0;
    ucs_list_del(&request->link);
}

oriel_status_t oriel_request_release(oriel_dev_request_t *request, bool reports)
{
    oriel_range_error_t error = {0};
    int rank = request->rank;
    if (ORIEL_UNLIKELY(request->is_refused)) {
        oriel_engine_lock();
        if (request->error.threads != 0)
            move_error(request, reports ? &error : &request->target->error);
        oriel_engine_unlock();
    }
    free(request);
    return error.threads != 0 ? oriel_range_error_fail(&error, rank) : ORIEL_OK;
}

void oriel_requests_give_up_errors(oriel_target_t *target, uint64_t threads)
{
    oriel_dev_request_t *request, *next;
    ucs_list_for_each_safe (request, next, &target->refused_requests, link) {
        if ((request->error.threads & threads) != 0)
            move_error(request, &target->error);
    }
}
