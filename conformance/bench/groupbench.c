/* groupbench MEMORY [CASE...]...: times one-sided operations in which every rank takes part, in
 * plain MPI, on any number of ranks from two. windows.h describes the arguments and the output.
 *
 * A time is the slowest rank's mean for one step. The ranks may outnumber the cores, so each case
 * is one stretch of many time slices, not a median of short batches. */
#include "timing.h"
#include "windows.h"

enum { HALO = 512, BLOCK = 128, STEPS_PER_CLOCK = 8 }; /* HALO and BLOCK are in cells */
static const double stretch_seconds = 0.04;

static int rank, nranks;
static MPI_Win win;
static MPI_Aint *bases;
static long *exposed; /* a slot of HALO cells for each sender */
static long sent[HALO];
static long steps; /* that this rank has made in this case */
static long last_ticket;
static bool wrong, any_wrong;

static MPI_Aint own_slot_at(int target)
{
    return bases[target] + (MPI_Aint)sizeof sent * rank;
}

static void put(int count, int target)
{
    MPI_Put(sent, count, MPI_LONG, target, own_slot_at(target), count, MPI_LONG, win);
}

/* How Global Arrays hands out tasks: every rank draws tickets from rank 0. */
static void shared_counter(void)
{
    long one = 1, ticket;
    MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 0, bases[0], MPI_SUM, win);
    MPI_Win_flush(0, win);
    wrong |= ticket <= last_ticket;
    last_ticket = ticket;
}

static void alltoall_acc(void)
{
    static const long one = 1;
    for (int i = 1; i < nranks; i++) {
        int target = (rank + i) % nranks;
        MPI_Accumulate(&one, 1, MPI_LONG, target, own_slot_at(target), 1, MPI_LONG, MPI_SUM, win);
    }
    MPI_Win_flush_all(win);
}

static void halo_fence(void)
{
    sent[0] = steps + 1;
    put(HALO, (rank + 1) % nranks);
    if (nranks > 2)
        put(HALO, (rank + nranks - 1) % nranks);
    MPI_Win_fence(0, win);
}

static void alltoall_fence(void)
{
    sent[0] = steps + 1;
    for (int i = 1; i < nranks; i++)
        put(BLOCK, (rank + i) % nranks);
    MPI_Win_fence(0, win);
}

typedef enum { COUNTER, NEIGHBOURS, EVERYONE } targets;

typedef struct {
    const char *name;
    void (*step)(void);
    bool fenced;
    targets targets;
    int length; /* the cells that a step writes at each target; the first counts the steps */
} bench_case;

/* `bench` reads this table, and takes the comment in it as the name of a group. */
static const bench_case cases[] = {
    /* ranks */
    {"shared-counter", shared_counter, false, COUNTER, 1},
    {"alltoall-acc", alltoall_acc, false, EVERYONE, 1},
    {"halo-fence", halo_fence, true, NEIGHBOURS, HALO},
    {"alltoall-fence", alltoall_fence, true, EVERYONE, BLOCK},
};

/* What `sender` writes into every cell of its slot but the first. */
static long payload(int sender, int cell)
{
    return 1000L * sender + cell;
}

static double time_steps(const bench_case *c, long count)
{
    double start = now();
    for (long i = 0; i < count; i++, steps++)
        c->step();
    return now() - start;
}

static double slowest(double seconds)
{
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/* Each rank makes as many steps as it can. */
static double passive_step(const bench_case *c)
{
    MPI_Win_lock_all(0, win);
    time_steps(c, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now(), spent;
    do
        time_steps(c, STEPS_PER_CLOCK);
    while ((spent = now() - start) < stretch_seconds);
    double seconds = slowest(spent / (double)(steps - 1));
    MPI_Win_unlock_all(win);
    return seconds;
}

/* Ranks that share a core leave a host's spinning collective whole time slices apart. An untimed
 * step on each side keeps that out of the time. */
static double time_in_step(const bench_case *c, long count)
{
    time_steps(c, 1);
    double spent = time_steps(c, count);
    time_steps(c, 1);
    return slowest(spent);
}

/* All ranks make the same number of steps, which grows until they last long enough. */
static double fenced_step(const bench_case *c)
{
    double spent;
    long count = 2;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    while ((spent = time_in_step(c, count)) < stretch_seconds / 2) {
        double growth = stretch_seconds / spent;
        count = (long)((double)count * (growth < 16 ? growth : 16));
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    return spent / (double)count;
}

static long expected(const bench_case *c, const long *steps_of, int sender, int cell)
{
    if (c->targets == COUNTER) {
        long total = 0;
        for (int i = 0; i < nranks && rank == 0 && sender == 0 && cell == 0; i++)
            total += steps_of[i];
        return total;
    }
    bool is_neighbour = (sender + 1) % nranks == rank || (rank + 1) % nranks == sender;
    if (sender == rank || cell >= c->length || (c->targets == NEIGHBOURS && !is_neighbour))
        return 0;
    return cell == 0 ? steps_of[sender] : payload(sender, cell);
}

static void check_data(const bench_case *c)
{
    long *steps_of = malloc((size_t)nranks * sizeof *steps_of);
    MPI_Allgather(&steps, 1, MPI_LONG, steps_of, 1, MPI_LONG, MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    for (int i = 0; i < nranks * HALO; i++)
        wrong |= exposed[i] != expected(c, steps_of, i / HALO, i % HALO);
    MPI_Win_unlock(rank, win);
    free(steps_of);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
}

static void run_case(const window_kind *kind, const bench_case *c)
{
    renew_patience();
    steps = 0, last_ticket = -1, wrong = false;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    memset(exposed, 0, (size_t)nranks * sizeof sent);
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);

    double seconds = c->fenced ? fenced_step(c) : passive_step(c);
    check_data(c);
    any_wrong |= wrong;
    if (rank == 0)
        print_result(kind, c->name, wrong, seconds);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &nranks);
    if (argc < 2 || nranks < 2 || !is_memory(argv[1])) {
        fputs("usage: mpiexec -n 4 groupbench MEMORY [CASE...] [MEMORY [CASE...]]...\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    bases = malloc((size_t)nranks * sizeof *bases);
    for (int cell = 0; cell < HALO; cell++)
        sent[cell] = payload(rank, cell);

    for (char **words = argv + 1; *words != NULL;) {
        window_kind kind = read_kind(words);
        words = kind.cases + kind.ncases;
        renew_patience();
        exposed = expose(&kind, nranks * (MPI_Aint)sizeof sent, bases, &win);
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            if (is_selected(&kind, cases[i].name))
                run_case(&kind, &cases[i]);
        withdraw(&kind, exposed, &win);
    }
    free(bases);
    MPI_Finalize();
    return any_wrong;
}
