/* oriel --info: the installation, its devices, the settings, and what the devices say of this
 * machine. */
#include "launcher.h"

#include <internal/settings.h>
#include <stdio.h>
#include <unistd.h>

enum { KEY_WIDTH = 22, TEXT_MAX = 4 * PATH_MAX };

static void print_entry(const char *key, const char *value, const char *remark)
{
    char safe_key[ORIEL_MESSAGE_MAX], safe_value[TEXT_MAX];
    oriel_escape(key, sizeof safe_key, safe_key);
    oriel_escape(value, sizeof safe_value, safe_value);
    printf("  %-*s %s%s\n", KEY_WIDTH, safe_key, safe_value, remark);
}

static void print_fact(void *context, const char *key, const char *value)
{
    (void)context;
    print_entry(key, value, "");
}

static void print_abis(const oriel_installation_t *installation)
{
    static const char *const abis[][2] = {{"mpich", "MPICH, Intel MPI, MVAPICH"},
                                          {"ompi", "Open MPI"},
                                          {"abi", "the MPI-5 standard ABI"}};
    char missing[ORIEL_MESSAGE_MAX] = "";
    puts("\nABIs built");
    for (size_t i = 0; i < sizeof abis / sizeof *abis; i++) {
        char path[PATH_MAX + NAME_MAX];
        size_t used = strlen(missing);
        snprintf(path, sizeof path, "%s/" BINDINGS_DIR "/bindings-%s.so", installation->prefix,
                 abis[i][0]);
        if (access(path, R_OK) == 0)
            print_entry(abis[i][0], abis[i][1], "");
        else
            snprintf(missing + used, sizeof missing - used, "%s%s", used ? "; " : "", abis[i][1]);
    }
    if (*missing != '\0')
        printf("Not built, for want of its mpi.h: %s\n", missing);
}

static void print_device(void *context, const char *name, const char *path)
{
    oriel_device_v1_t table;
    (void)context;
    if (oriel_device_open(path, &table) == ORIEL_OK)
        print_entry(name, path, table.is_layer ? " (a layer)" : "");
    else
        print_entry(name, oriel_failure(), " (unusable)");
}

static void print_settings(void)
{
    puts("\nSettings");
    for (oriel_setting_id_t id = 0; id < ORIEL_SETTING_COUNT; id++) {
        const oriel_setting_t *setting = oriel_setting(id);
        const char *text = oriel_setting_text(id);
        if (*text == '\0')
            print_entry(setting->name, "(not set)", "");
        else if (text == setting->fallback)
            print_entry(setting->name, text, " (default)");
        else
            print_entry(setting->name, text, oriel_setting_is_valid(id) ? "" : " (not valid)");
    }
}

static void print_stepping_aside(void)
{
    puts("\nStepping aside");
    if (oriel_settings_choose_host()) {
        print_entry("always", "the device is \"host\"", "");
    } else if (oriel_settings_name_device()) {
        print_entry("never", "a device is named, so what it cannot serve is an error", "");
    } else {
        print_entry("for a job", "whose MPI has none of the ABIs built", "");
        print_entry("for a window", "that the device declines, as it may between nodes", "");
    }
}

static void drive_nothing(void) {}

__attribute__((noreturn)) static void stop(const char *text)
{
    fflush(stdout);
    oriel_log(ORIEL_LOG_ERROR, "%s", text);
    _exit(ORIEL_EXIT_FAILED);
}

/* Starts the device as a job would, so that what stops a job shows here. */
static oriel_status_t describe_selected(const oriel_installation_t *installation)
{
    static const oriel_host_t host = {.size = sizeof host,
                                      .fail = oriel_fail,
                                      .log = oriel_log,
                                      .progress = drive_nothing,
                                      .stop = stop,
                                      .failure = oriel_failure};
    oriel_device_v1_t table;
    oriel_status_t status = oriel_settings_check_values();
    if (status != ORIEL_OK || oriel_settings_choose_host())
        return status;
    fflush(stdout);
    status = oriel_device_load(installation->devices, &host, &table);
    if (status == ORIEL_OK) {
        puts("\nThe selected device, on this machine");
        table.MPID_Describe(print_fact, NULL);
    }
    return status;
}

static bool passes(oriel_status_t status)
{
    fflush(stdout);
    if (status != ORIEL_OK)
        oriel_log(ORIEL_LOG_ERROR, "%s", oriel_failure());
    return status == ORIEL_OK;
}

bool oriel_info_print(const oriel_installation_t *installation)
{
    printf("Oriel %s\n", oriel_version);
    print_entry("prefix", installation->prefix, "");
    printf("  %-*s %d\n", KEY_WIDTH, "device contract", ORIEL_DEVICE_VERSION);
    print_abis(installation);
    puts("\nDevices");
    oriel_device_list(installation->devices, print_device, NULL);
    print_entry("host", "the MPI's own one-sided code", "");
    print_settings();
    print_stepping_aside();

    bool usable = passes(describe_selected(installation));
    usable &= passes(oriel_installation_check(installation));
    oriel_settings_check_names();
    return usable;
}
