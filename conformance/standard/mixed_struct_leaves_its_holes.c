/* MPI-5.0 12.3.1, "Put": a datatype may mix basic types, and the holes in it are not written. */
#include "window.h"

#include <string.h>

enum { RECORDS = 500, HOLE = 0x5a };

typedef struct record {
    char letter;
    double number;
    short small, unsent;
} record_t;

static void fill(record_t *records, int rank, int hole)
{
    memset(records, hole, RECORDS * sizeof *records);
    for (int i = 0; i < RECORDS; i++) {
        records[i].letter = (char)('a' + i % 26);
        records[i].number = i / 4.0 + rank;
        records[i].small = (short)(rank - i);
    }
}

static void put_records(window_t *w)
{
    static record_t source[RECORDS], wanted[RECORDS];
    const int lengths[] = {1, 1, 1};
    const MPI_Aint offsets[] = {offsetof(record_t, letter), offsetof(record_t, number),
                                offsetof(record_t, small)};
    const MPI_Datatype members[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT};
    MPI_Datatype fields, type;
    MPI_Type_create_struct(3, lengths, offsets, members, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(record_t), &type);
    MPI_Type_commit(&type);
    fill(source, w->rank, 0);
    fill(wanted, w->previous, HOLE);
    memset(w->base, HOLE, w->bytes);
    epoch_open(w, w->next);
    MPI_Put(source, RECORDS, type, w->next, byte_at(w, w->next, 0), RECORDS, type, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(w->base, wanted, sizeof wanted);
    MPI_Type_free(&type);
    MPI_Type_free(&fields);
}

static void rule(void)
{
    on_every_window(RECORDS * sizeof(record_t), put_records);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
