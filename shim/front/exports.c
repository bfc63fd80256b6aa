/* The exported symbols. Each is a jump through a pointer that its first call sets.
 *
 * MPI's handles differ between ABIs, but every argument and result here travels as one machine
 * word, so this file needs no mpi.h and the library refers to nothing in any MPI. That is what lets
 * it be preloaded into a shell, or into Python long before MPI is loaded. */
#include "resolve.h"

#include <oriel/device.h>

typedef uintptr_t word_t;

#define LIST0(type)
#define LIST1(type) type a1
#define LIST2(type) LIST1(type), type a2
#define LIST3(type) LIST2(type), type a3
#define LIST4(type) LIST3(type), type a4
#define LIST5(type) LIST4(type), type a5
#define LIST6(type) LIST5(type), type a6
#define LIST7(type) LIST6(type), type a7
#define LIST8(type) LIST7(type), type a8
#define LIST9(type) LIST8(type), type a9
#define LIST10(type) LIST9(type), type a10
#define LIST11(type) LIST10(type), type a11
#define LIST12(type) LIST11(type), type a12
#define LIST13(type) LIST12(type), type a13

#define EXPORT(symbol, count, linkage, ...)                                                        \
    typedef word_t symbol##_fn(LIST##count(word_t));                                               \
    static symbol##_fn symbol##_first;                                                             \
    static symbol##_fn *symbol##_target = symbol##_first;                                          \
    __attribute__((cold)) static word_t symbol##_first(LIST##count(word_t))                        \
    {                                                                                              \
        static const oriel_symbol_t description = {.name = #symbol, __VA_ARGS__};                  \
        symbol##_fn *target = (symbol##_fn *)oriel_symbol_resolve(&description);                   \
        __atomic_store_n(&symbol##_target, target, __ATOMIC_RELEASE);                              \
        return target(LIST##count());                                                              \
    }                                                                                              \
    ORIEL_EXPORT __attribute__((linkage)) word_t symbol(LIST##count(word_t))                       \
    {                                                                                              \
        return __atomic_load_n(&symbol##_target, __ATOMIC_ACQUIRE)(LIST##count());                 \
    }

#define EXPORT_PAIR(symbol, profiling_symbol, count, ...)                                          \
    EXPORT(symbol, count, weak, __VA_ARGS__)                                                       \
    EXPORT(profiling_symbol, count, used, .is_profiling = true, __VA_ARGS__)

#define ORIEL_ROUTINE(name, count) EXPORT_PAIR(name, P##name, count, .binding = "oriel_" #name)
#define ORIEL_WRAPPER(name, count)                                                                 \
    EXPORT_PAIR(name, P##name, count, .binding = "oriel_" #name, .is_wrapper = true)
#define ORIEL_FORTRAN(lower, upper, count)                                                         \
    EXPORT_PAIR(mpi_##lower, pmpi_##lower, count, .binding = "oriel_fortran_" #lower)              \
    EXPORT_PAIR(mpi_##lower##_, pmpi_##lower##_, count, .binding = "oriel_fortran_" #lower)        \
    EXPORT_PAIR(mpi_##lower##__, pmpi_##lower##__, count, .binding = "oriel_fortran_" #lower)      \
    EXPORT_PAIR(MPI_##upper, PMPI_##upper, count, .binding = "oriel_fortran_" #lower)              \
    EXPORT_PAIR(mpi_##lower##_f08_, pmpi_##lower##_f08_, count,                                    \
                .binding = "oriel_fortran_" #lower)                                                \
    EXPORT(pmpir_##lower##_f08_, count, used, .binding = "oriel_fortran_" #lower,                  \
           .is_profiling = true)

#include "../bindings/routines.def"

/* A Fortran program may name none of the above, and a linker drops a library that nothing names.
 * Every one of them names these, so -loriel stays. */
EXPORT(mpi_finalize_, 1, weak, .binding = NULL)
EXPORT(mpi_finalize_f08_, 1, weak, .binding = NULL)
