/* With ORIEL_RULES=lenient a dynamic window serves memory that is not attached. An address that is
 * not mapped for the access is still MPI_ERR_RMA_RANGE, and changes no byte. */
#include "window.h"

#include <string.h>
#include <sys/mman.h>

/* Each rank maps these parts in a row, and attaches only the first. */
enum { ATTACHED, UNATTACHED, READ_ONLY, FORBIDDEN, PARTS };
static const MPI_Aint part = 1 << 20;

static unsigned char *memory, *buffer, *wanted;
static MPI_Aint *starts;
static MPI_Win win;
static int target;

static int finish(int code)
{
    int flushed = MPI_Win_flush(target, win);
    return code != MPI_SUCCESS ? code : flushed;
}

static int put(MPI_Aint address, int bytes)
{
    return finish(MPI_Put(buffer, bytes, MPI_BYTE, target, address, bytes, MPI_BYTE, win));
}

static int get(MPI_Aint address, int bytes)
{
    return finish(MPI_Get(buffer, bytes, MPI_BYTE, target, address, bytes, MPI_BYTE, win));
}

static int add(MPI_Aint address, int64_t *old)
{
    static const int64_t one = 1;
    return finish(MPI_Fetch_and_op(&one, old, MPI_INT64_T, target, address, MPI_SUM, win));
}

static MPI_Aint start_of(int which)
{
    return starts[target] + which * part;
}

static void transfer(int bytes)
{
    const MPI_Aint good[] = {start_of(UNATTACHED), start_of(UNATTACHED) - bytes / 2};
    const MPI_Aint last = start_of(READ_ONLY) - bytes;
    for (int i = 0; i < COUNT_OF(good); i++) {
        fill_pattern(buffer, bytes, bytes + i);
        memcpy(wanted, buffer, bytes);
        CHECK_OK(put(good[i], bytes));
        memset(buffer, 0, bytes);
        CHECK_OK(get(good[i], bytes));
        CHECK_BYTES(buffer, wanted, bytes);
    }
    CHECK_OK(get(last, bytes));
    memcpy(wanted, buffer, bytes);
    memset(buffer, 0x55, bytes);
    CHECK_CLASS(put(last + 1, bytes), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(get(start_of(FORBIDDEN) - bytes + 1, bytes), MPI_ERR_RMA_RANGE);
    CHECK(buffer[0] == 0x55);
    const MPI_Aint wild[] = {8, -8, (MPI_Aint)1 << 62, INT64_MAX - bytes};
    for (int i = 0; i < COUNT_OF(wild); i++) {
        CHECK_CLASS(put(wild[i], bytes), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(get(wild[i], bytes), MPI_ERR_RMA_RANGE);
    }
    CHECK_OK(get(last, bytes));
    CHECK_BYTES(buffer, wanted, bytes);
    CHECK_OK(get(start_of(READ_ONLY), bytes));
    CHECK(buffer[0] == 0 && buffer[bytes - 1] == 0);
}

static void update(void)
{
    const MPI_Aint cell = start_of(UNATTACHED);
    int64_t first, second, pair[2];
    MPI_Datatype apart;
    CHECK_OK(add(cell, &first));
    CHECK_OK(add(cell, &second));
    CHECK_EQ(second, first + 1);
    CHECK_CLASS(add(start_of(READ_ONLY), &second), MPI_ERR_RMA_RANGE);
    MPI_Type_create_hvector(2, 1, part, MPI_INT64_T, &apart);
    MPI_Type_commit(&apart);
    CHECK_CLASS(finish(MPI_Put((int64_t[2]){0}, 2, MPI_INT64_T, target, cell, 1, apart, win)),
                MPI_ERR_RMA_RANGE);
    CHECK_OK(finish(MPI_Get(pair, 2, MPI_INT64_T, target, cell, 1, apart, win)));
    CHECK(pair[0] == first + 2 && pair[1] == 0);
    MPI_Type_free(&apart);
}

static void rule(void)
{
    memory = mmap(NULL, PARTS * part, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED && mprotect(memory + READ_ONLY * part, part, PROT_READ) == 0 &&
            mprotect(memory + FORBIDDEN * part, part, PROT_NONE) == 0);
    buffer = allocate(part);
    wanted = allocate(part);
    starts = allocate(world_size * sizeof *starts);
    gather_addresses(MPI_COMM_WORLD, memory, starts);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, memory, part);
    MPI_Win_lock_all(0, win);
    for (int distance = 0; distance < 2; distance++) {
        meet(MPI_COMM_WORLD);
        target = (world_rank + distance) % world_size;
        for (int bytes = 4; bytes <= part; bytes *= 64) {
            check_case("%d bytes at rank %d", bytes, target);
            transfer(bytes);
        }
        update();
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    munmap(memory, PARTS * part);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
