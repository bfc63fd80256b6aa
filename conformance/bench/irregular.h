/* rmabench's irregular datatypes. Each says in plain C which cells it pairs, for checking. */
#ifndef BENCH_IRREGULAR_H
#define BENCH_IRREGULAR_H

#include <mpi.h>
#include <stddef.h>

enum { PAIRS = 1024 }; /* the cells of 8 bytes that one operation moves */
enum { STRUCT_CELLS = 8, STRUCT_MOVED = 4, ORIGIN_ROW = 50, TARGET_ROW = 100 };

typedef struct {
    int (*cell)(int pair); /* where the pair's cell lies */
    MPI_Datatype type;
    int count;
} shape;

static inline int packed_cell(int pair)
{
    return pair;
}

/* Ascending, with gaps that follow no stride. */
static inline int picked_cell(int pair)
{
    return 8 * pair + (int)((unsigned)pair * 2654435761U >> 29);
}

/* Of each struct, three doubles at its start and two ints in its sixth cell. */
static inline int struct_cell(int pair)
{
    int member = pair % STRUCT_MOVED;
    return pair / STRUCT_MOVED * STRUCT_CELLS + (member < 3 ? member : 5);
}

static inline int origin_column_cell(int pair)
{
    return pair * ORIGIN_ROW;
}

static inline int target_column_cell(int pair)
{
    return pair * TARGET_ROW;
}

static shape packed = {.cell = packed_cell, .count = PAIRS};
static shape picked = {.cell = picked_cell, .count = 1};
static shape structs = {.cell = struct_cell, .count = PAIRS / STRUCT_MOVED};
static shape origin_column = {.cell = origin_column_cell, .count = 1};
static shape target_column = {.cell = target_column_cell, .count = 1};
static shape *const derived_shapes[] = {&picked, &structs, &origin_column, &target_column};

static inline void make_shapes(void)
{
    int picks[PAIRS];
    MPI_Datatype members;
    packed.type = MPI_DOUBLE;
    for (int pair = 0; pair < PAIRS; pair++)
        picks[pair] = picked_cell(pair);
    MPI_Type_create_indexed_block(PAIRS, 1, picks, MPI_DOUBLE, &picked.type);
    MPI_Type_create_struct(2, (int[]){3, 2}, (MPI_Aint[]){0, 8L * struct_cell(3)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &members);
    MPI_Type_create_resized(members, 0, 8L * STRUCT_CELLS, &structs.type);
    MPI_Type_free(&members);
    MPI_Type_vector(PAIRS, 1, ORIGIN_ROW, MPI_DOUBLE, &origin_column.type);
    MPI_Type_vector(PAIRS, 1, TARGET_ROW, MPI_DOUBLE, &target_column.type);
    for (size_t i = 0; i < sizeof derived_shapes / sizeof(shape *); i++)
        MPI_Type_commit(&derived_shapes[i]->type);
}

static inline void free_shapes(void)
{
    for (size_t i = 0; i < sizeof derived_shapes / sizeof(shape *); i++)
        MPI_Type_free(&derived_shapes[i]->type);
}

#endif
