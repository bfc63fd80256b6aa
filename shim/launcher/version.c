/* In a file of its own, because every commit rebuilds it. */
#include "commit.h"
#include "launcher.h"

const char oriel_version[] = VERSION " (" COMMIT_NOTE ")";
