/* The oriel program: reads its options, preloads liboriel.so, and becomes the command. */
#include "launcher.h"

#include <errno.h>
#include <getopt.h>
#include <internal/settings.h>
#include <stdio.h>
#include <unistd.h>

typedef enum action { RUN, SHOW_HELP, SHOW_VERSION, SHOW_INFO } action_t;

typedef struct options {
    action_t action;
    const char *device, *json_file, *check_file;
    bool report, checks, shares_heap;
    char **command;
} options_t;

#define OPTION_NAMES                                                                               \
    "--device NAME, --report, --report-json FILE, --check, --check-json FILE, --share-heap, "      \
    "--info, --help, --version"

static void print_help(void)
{
    puts("Usage: mpiexec -n RANKS oriel [OPTION]... COMMAND [ARGUMENT]...\n"
         "       oriel [--device NAME] --info\n"
         "Runs an MPI program with Oriel in place of its MPI's one-sided communication.\n"
         "\n"
         "  --device NAME         ucx (the default); host, for the MPI's own code; or another\n"
         "                        device's name or path\n"
         "  --report              at the end, print where the job's one-sided time went\n"
         "  --report-json FILE    the same, and write it to FILE as JSON\n"
         "  --check               find data races, false assertions and windows never freed\n"
         "  --check-json FILE     the same, and write them to FILE as JSON\n"
         "  --share-heap          let neighbours map large blocks from malloc, which makes\n"
         "                        windows over them as fast as allocated ones\n"
         "  --info                list the devices, ABIs, transports and settings, and what on\n"
         "                        this machine forces a slower route; needs no MPI job\n"
         "  -h, --help            print this text\n"
         "  --version             print the version and the commit\n"
         "\n"
         "Settings, from the environment:");
    for (oriel_setting_id_t id = 0; id < ORIEL_SETTING_COUNT; id++) {
        const oriel_setting_t *setting = oriel_setting(id);
        printf(*setting->fallback ? "  %-21s %s (default %s)\n" : "  %-21s %s%s\n", setting->name,
               setting->valid, setting->fallback);
    }
    puts("\nSee oriel(1).");
}

static bool is_blank(const char *text)
{
    size_t length;
    oriel_text_trim(text, &length);
    return length == 0;
}

static oriel_status_t parse_options(int argc, char **argv, options_t *options)
{
    static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                          {"report", no_argument, NULL, 'r'},
                                          {"report-json", required_argument, NULL, 'j'},
                                          {"check", no_argument, NULL, 'c'},
                                          {"check-json", required_argument, NULL, 'k'},
                                          {"share-heap", no_argument, NULL, 's'},
                                          {"info", no_argument, NULL, 'i'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    for (int at = optind, key; (key = getopt_long(argc, argv, "+:h", known, NULL)) != -1;
         at = optind) {
        bool takes_value = key == 'd' || key == 'j' || key == 'k';
        if (key == '?')
            return oriel_fail(ORIEL_ERR_ARG, "unknown option %.200s; the options are " OPTION_NAMES,
                              argv[at]);
        if (key == ':' || (takes_value && (is_blank(optarg) || strncmp(optarg, "--", 2) == 0)))
            return oriel_fail(ORIEL_ERR_ARG, "the option %.200s needs a value", argv[at]);
        if (key == 'd')
            options->device = optarg;
        if (key == 'j')
            options->json_file = optarg;
        if (key == 'k')
            options->check_file = optarg;
        options->checks |= key == 'c' || key == 'k';
        options->shares_heap |= key == 's';
        options->report |= key == 'r' || key == 'j';
        if (key == 'h' || key == 'v' || key == 'i')
            options->action = key == 'h' ? SHOW_HELP : key == 'v' ? SHOW_VERSION : SHOW_INFO;
    }
    options->command = argv + optind;
    if (options->action == RUN && optind >= argc)
        return oriel_fail(ORIEL_ERR_ARG, "no command to run. Usage: mpiexec -n RANKS oriel "
                                         "[OPTION]... COMMAND [ARGUMENT]...; see oriel --help");
    if (options->action == SHOW_INFO && optind < argc)
        return oriel_fail(ORIEL_ERR_ARG, "--info runs no command, but got %.200s", argv[optind]);
    return ORIEL_OK;
}

/* The shim checks all this too, but only at the first window, which may be hours into the job. */
static oriel_status_t check_settings(const oriel_installation_t *installation)
{
    oriel_chain_t chain;
    oriel_status_t status = oriel_settings_check_values();
    if (oriel_rank_variable() == NULL) /* in a job, the shim warns */
        oriel_settings_check_names();
    if (status != ORIEL_OK || oriel_settings_choose_host())
        return status;
    status = oriel_chain_parse(&chain);
    for (int i = 0; i < chain.count && status == ORIEL_OK; i++) {
        char path[PATH_MAX];
        status = oriel_chain_find(&chain, i, installation->devices, path);
        if (status == ORIEL_OK && access(path, R_OK) != 0)
            status =
                oriel_fail(ORIEL_ERR_ARG, "cannot load device %.800s: %s", path, strerror(errno));
    }
    return status;
}

static int fail_with(int exit_status)
{
    oriel_log(ORIEL_LOG_ERROR, "%s", oriel_failure());
    return exit_status;
}

static int finish_output(int exit_status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return exit_status;
    oriel_fail(ORIEL_ERR_OTHER, "cannot write to standard output: %s", strerror(errno));
    return fail_with(ORIEL_EXIT_FAILED);
}

static int become(char **command)
{
    execvp(command[0], command);
    int error = errno;
    oriel_fail(ORIEL_ERR_ARG, "cannot run %.800s: %s", command[0], strerror(error));
    return fail_with(error == ENOENT ? ORIEL_EXIT_NOT_FOUND : ORIEL_EXIT_UNRUNNABLE);
}

int main(int argc, char **argv)
{
    static oriel_installation_t installation;
    options_t options = {.command = argv + argc};
    if (parse_options(argc, argv, &options) != ORIEL_OK)
        return fail_with(ORIEL_EXIT_USAGE);
    if (options.action == SHOW_HELP)
        print_help();
    if (options.action == SHOW_VERSION)
        printf("oriel %s\n", oriel_version);
    if (options.action == SHOW_HELP || options.action == SHOW_VERSION)
        return finish_output(EXIT_SUCCESS);

    oriel_status_t status = oriel_installation_find(&installation);
    if (status == ORIEL_OK && options.device != NULL)
        status = oriel_environment_set(oriel_setting(ORIEL_SETTING_DEVICE)->name, options.device);
    if (status == ORIEL_OK && options.shares_heap)
        status = oriel_environment_set(oriel_setting(ORIEL_SETTING_HEAP)->name, "shared");
    if (status == ORIEL_OK && options.checks)
        status = oriel_environment_check(options.check_file);
    if (status == ORIEL_OK && options.report)
        status = oriel_environment_report(&installation, options.json_file);
    if (status == ORIEL_OK && options.action == SHOW_INFO)
        return finish_output(oriel_info_print(&installation) ? EXIT_SUCCESS : ORIEL_EXIT_FAILED);
    if (status == ORIEL_OK)
        status = oriel_environment_preload(&installation);
    if (status == ORIEL_OK)
        status = check_settings(&installation);
    return status == ORIEL_OK ? become(options.command) : fail_with(ORIEL_EXIT_FAILED);
}
