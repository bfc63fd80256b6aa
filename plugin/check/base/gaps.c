#include "base/gaps.h"

#define BY_CONTENTS "; only operations and the contents of their buffers were checked"

uint64_t oriel_gaps;

static const char *const words[ORIEL_GAP_COUNT][2] = {
    [ORIEL_GAP_WATCH_IS_OFF] = {"watch-off", "loads and stores were not watched, because "
                                             "ORIEL_CHECK_WATCH is off" BY_CONTENTS},
    [ORIEL_GAP_CANNOT_WATCH] = {"cannot-watch", "loads and stores were not watched, which takes "
                                                "x86-64, Linux 5.11 and no valgrind" BY_CONTENTS},
    [ORIEL_GAP_HIDDEN_CALLS] = {"watch-stopped",
                                "loads and stores were watched only until the program used "
                                "asynchronous I/O, or a thread that pthread_create did not start"},
    [ORIEL_GAP_SAMPLED] = {"sampled", "loads and stores were sampled; ORIEL_CHECK_WATCH=all "
                                      "watches every one, slowly"},
    [ORIEL_GAP_UNWATCHABLE_MEMORY] = {"unwatchable-memory",
                                      "loads and stores were not watched in some memory, such as "
                                      "a GPU's or hugetlbfs's"},
    [ORIEL_GAP_FORGOTTEN] = {"forgotten", "old accesses were forgotten, to bound the time and "
                                          "memory that the check takes"},
    [ORIEL_GAP_TOO_MANY_PENDING] = {"too-many-pending", "some operations were skipped, because "
                                                        "too many were pending at once"},
    [ORIEL_GAP_OTHER_JOB] = {"other-job",
                             "windows shared with a spawned or connected job were skipped"},
    [ORIEL_GAP_TOO_MANY_FINDINGS] = {"too-many-findings", "findings past the limit were left out"},
};

const char *oriel_gap_name(oriel_gap_t gap)
{
    return words[gap][0];
}

const char *oriel_gap_text(oriel_gap_t gap)
{
    return words[gap][1];
}
