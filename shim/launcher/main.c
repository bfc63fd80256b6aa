/* The oriel program: preloads liboriel.so and becomes the command. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char self[PATH_MAX], *preload;
    const char *old = getenv("LD_PRELOAD");
    if (argc < 2 || realpath("/proc/self/exe", self) == NULL)
        return 125;
    *strrchr(self, '/') = '\0';
    *strrchr(self, '/') = '\0';
    if (asprintf(&preload, "%s/lib/liboriel.so%s%s", self, old ? ":" : "", old ? old : "") < 0)
        return 125;
    setenv("LD_PRELOAD", preload, 1);
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 127;
}
