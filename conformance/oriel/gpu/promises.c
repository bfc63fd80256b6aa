/* gpu_promises [copies | access | mixes | contexts | failures]: that group, or all of them. */
#include "promises.h"

#include <string.h>

static const char *chosen;

static void rule(void)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } groups[] = {{"copies", copy_promises},
                  {"access", access_promises},
                  {"mixes", mix_promises},
                  {"contexts", context_promises},
                  {"failures", failure_promises}};
    mock_load();
    gpu_use_device(0);
    for (int i = 0; i < COUNT_OF(groups); i++) {
        if (chosen != NULL && strcmp(chosen, groups[i].name) != 0)
            continue;
        groups[i].run();
        check_window(NULL);
        check_case("after the group %s", groups[i].name);
        CHECK_EQ(mock.count(MOCK_PENDING_COPIES), 0);
        CHECK_EQ(mock.count(MOCK_MAPPINGS), 0);
    }
}

int main(int argc, char **argv)
{
    chosen = argc > 1 ? argv[1] : NULL;
    return check_run_threaded(argc, argv, rule);
}
