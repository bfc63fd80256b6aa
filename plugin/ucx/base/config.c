#include "base/config.h"

#include <internal/settings.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

oriel_config_t oriel_config;

static int64_t whole(oriel_setting_id_t id)
{
    return (int64_t)oriel_setting_value(id);
}

void oriel_config_read(const oriel_host_t *host)
{
    double stall = oriel_setting_value(ORIEL_SETTING_STALL_SECONDS);
    oriel_config = (oriel_config_t){
        .host = host,
        .force = (oriel_force_t)whole(ORIEL_SETTING_ROUTE),
        .bootstrap = (oriel_bootstrap_t)whole(ORIEL_SETTING_BOOTSTRAP),
        .is_tracing = whole(ORIEL_SETTING_LOG) == ORIEL_LOG_DEBUG,
        .has_progress_thread = whole(ORIEL_SETTING_AGENT) != 0,
        .ring = whole(ORIEL_SETTING_RING) != 0,
        .shares_heap = whole(ORIEL_SETTING_HEAP) > 0,
        .progress_cpu = whole(ORIEL_SETTING_AGENT_CPU),
        .pool_keep = whole(ORIEL_SETTING_POOL_KEEP),
        .copy_min = whole(ORIEL_SETTING_COPY_MIN),
        .rkey_min = whole(ORIEL_SETTING_RKEY_MIN),
        .stall = stall < 1e9 ? (int64_t)(stall * 1e9) : 0,
        .page = sysconf(_SC_PAGESIZE),
    };
    if (getentropy(&oriel_config.uid, sizeof oriel_config.uid) != 0)
        oriel_die("the kernel gives no random bytes");
}

void oriel_die(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    oriel_config.host->stop(text);
    abort();
}

void *oriel_must(void *allocation)
{
    if (allocation == NULL)
        oriel_die("out of memory");
    return allocation;
}
