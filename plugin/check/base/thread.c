#include "base/thread.h"

ORIEL_PER_THREAD oriel_thread_t oriel_thread;
bool oriel_check_is_on;
