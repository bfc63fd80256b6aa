/* check.so, which ORIEL_DEVICE names. The layer itself is in liboriel-check.so, because it has to
 * be preloaded. Its table has another name there, or it would hide every device's own. */
#include <oriel/device.h>

extern const oriel_device_v1_t oriel_check_layer __attribute__((weak, visibility("default")));

static oriel_status_t refuse(const oriel_host_t *host, const oriel_device_v1_t *inner)
{
    (void)inner;
    return host->fail(ORIEL_ERR_OTHER, "it needs the launcher: mpiexec oriel --check COMMAND");
}

ORIEL_EXPORT oriel_device_v1_t table __asm__("oriel_device_v1") = {
    .size = sizeof table, .version = ORIEL_DEVICE_VERSION, .is_layer = true, .MPID_Init = refuse};

__attribute__((constructor)) static void take_table(void)
{
    if (&oriel_check_layer != NULL)
        table = oriel_check_layer;
}
