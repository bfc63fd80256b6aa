#include "device.h"

#include "members.h"
#include "predefined.h"
#include "progress.h"
#include "runtime.h"
#include "stop.h"

#include <internal/settings.h>
#include <pthread.h>
#include <stdio.h>

static char bundled_devices[PATH_MAX];
static char why_no_device[ORIEL_MESSAGE_MAX];

void oriel_device_set_directory(const char *bundled)
{
    (void)snprintf(bundled_devices, sizeof bundled_devices, "%s", bundled);
}

static void load_device(void)
{
    static const oriel_host_t host = {.size = sizeof host,
                                      .fail = oriel_fail,
                                      .log = oriel_log,
                                      .progress = oriel_progress_drive_early,
                                      .stop = oriel_stop_with_text,
                                      .maximize = oriel_gather_maximize,
                                      .failure = oriel_failure,
                                      .buffer_guard = &oriel_runtime.buffer_guard};
    if (oriel_settings_check_values() != ORIEL_OK ||
        oriel_device_load(bundled_devices, &host, &oriel_device) != ORIEL_OK) {
        (void)snprintf(why_no_device, sizeof why_no_device, "%s", oriel_failure());
        return;
    }
    oriel_runtime.rules = (oriel_rules_t)oriel_setting_value(ORIEL_SETTING_RULES);
    oriel_predefined_start();
    int level = MPI_THREAD_MULTIPLE;
    if (oriel_runtime_has_world())
        PMPI_Query_thread(&level);
    if (level == MPI_THREAD_MULTIPLE)
        ORIEL_STORE(oriel_runtime.is_threaded, true);
    ORIEL_STORE(oriel_runtime.has_device, true);
}

void oriel_device_require(const char *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (ORIEL_LIKELY(ORIEL_LOAD(oriel_runtime.has_device)))
        return;
    if (!oriel_runtime_has_mpi())
        oriel_stop("%s: MPI is not initialised", call);
    pthread_once(&once, load_device);
    if (!oriel_runtime.has_device)
        oriel_stop("%s: %s", call, why_no_device);
}
