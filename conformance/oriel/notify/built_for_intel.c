/* A program that is linked to Intel MPI alone. */
#include "rules.h"

int main(int argc, char **argv)
{
    return check_run(argc, argv, intel_rules);
}
