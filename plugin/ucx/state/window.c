#include "state/window.h"

oriel_table_t oriel_windows;
int64_t oriel_process_messages;
