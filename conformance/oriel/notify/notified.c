/* notified [--threads]: every rule of notified access, in one job. */
#include "rules.h"

#include <string.h>

static void rule(void)
{
    counter_rules();
    arrival_rules();
    crowd_rules();
    intel_rules();
    refusal_rules();
}

int main(int argc, char **argv)
{
    bool threads = argc > 1 && strcmp(argv[1], "--threads") == 0;
    return (threads ? check_run_threaded : check_run)(argc, argv, rule);
}
