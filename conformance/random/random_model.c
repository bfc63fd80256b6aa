/* Random windows, epochs, operations and datatypes, checked against a model.
 *
 *   random_model [--seed N] [--operations N] [--refusals] [--transactions] [--notified] [--race]
 *
 * The same seed and number of ranks give the same operations. --refusals adds accesses outside the
 * window, which the standard does not require an MPI to detect. --transactions adds updates under
 * several locks, which an MPI that puts its locks off may tear. --notified adds the notified
 * operations of the MPI Forum's draft, with an MPIX_ prefix. --race plants one data race in one
 * window, for a checker to find. */
#include "notices.h"
#include "rounds.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERATIONS_PER_WINDOW = 20000 };

static int64_t seed = 1, operations = 20000;
static bool with_refusals, with_transactions, with_notices, with_race;
static int64_t window_number, quota, done;

static void check_tickets(const model_t *model)
{
    int64_t wanted = 0;
    for (int rank = 0; rank < model->w->size; rank++) {
        int64_t drawn = *(const int64_t *)model_zone(model, rank, COUNTER_ZONE);
        wanted += drawn * (drawn - 1) / 2;
    }
    CHECK_EQ(sum_over(model->w->comm, model->ticket_sum), wanted);
}

static void exercise(window_t *w)
{
    dice_t mixer = {seed};
    model_t model = model_make(w, roll_bits(&mixer) ^ window_number << 32);
    notices_start(&model);
    for (int round = 0; model.operations < quota; round++) {
        int choice = roll(&model.dice, 14);
        snprintf(model.round_name, sizeof model.round_name,
                 "seed %" PRId64 ", window %" PRId64 ", round %d", seed, window_number, round);
        check_window(window_kind_name(w->kind));
        check_case("%s", model.round_name);
        if (choice < 2)
            round_of_locks(&model);
        else if (choice == 2 && with_refusals)
            round_of_refusals(&model);
        else if (choice == 3 && with_transactions)
            round_of_transactions(&model);
        else if (choice == 4 && w->comm == MPI_COMM_WORLD)
            round_of_long_transfers(&model);
        else if (choice >= 11 && window_is_dynamic(w))
            model_move_zone(&model);
        else
            round_of_operations(&model);
    }
    if (with_race && window_number == seed % WINDOW_KINDS)
        round_with_a_race(&model);
    check_tickets(&model);
    done += model.operations;
    model_free(&model);
}

static void rule(void)
{
    /* Printed first, so that a crash or a hang shows it too. */
    if (world_rank == 0)
        printf("seed %" PRId64 ", %d ranks\n", seed, world_size);
    fflush(stdout);
    quota = operations / WINDOW_KINDS + 1;
    if (quota > MAX_OPERATIONS_PER_WINDOW)
        quota = MAX_OPERATIONS_PER_WINDOW;
    for (; window_number * quota < operations && !check_failed(MPI_COMM_WORLD); window_number++)
        on_window(window_number % WINDOW_KINDS, model_window_bytes(), MPI_INFO_NULL, exercise);
    if (world_rank == 0)
        printf("%" PRId64 " operations on %" PRId64 " windows\n", done, window_number);
}

static bool read_number(const char *text, int64_t least, int64_t *number)
{
    char *end;
    if (text == NULL)
        return false;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0' && *number >= least;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        bool understood = false;
        if (strcmp(argv[i], "--refusals") == 0)
            understood = with_refusals = true;
        else if (strcmp(argv[i], "--transactions") == 0)
            understood = with_transactions = true;
        else if (strcmp(argv[i], "--notified") == 0)
            understood = with_notices = true;
        else if (strcmp(argv[i], "--race") == 0)
            understood = with_race = true;
        else if (strcmp(argv[i], "--seed") == 0)
            understood = read_number(argv[++i], 0, &seed);
        else if (strcmp(argv[i], "--operations") == 0)
            understood = read_number(argv[++i], 1, &operations);
        if (!understood) {
            fputs("usage: random_model [--seed N] [--operations N] [--refusals] [--transactions] "
                  "[--notified] [--race]\n",
                  stderr);
            return EXIT_FAILURE;
        }
    }
    if (with_notices && !notices_enable()) {
        fputs("random_model: this MPI has no MPIX_Win_set_num_notify\n", stderr);
        return EXIT_FAILURE;
    }
    return check_run(argc, argv, rule);
}
