/* The exported symbols. Each is a jump through a pointer that its first call sets.
 *
 * This file needs no mpi.h, and the library refers to nothing in any MPI. That is what lets it be
 * preloaded into a shell, or into Python long before MPI is loaded. */
#include "resolve.h"
#include <internal/words.h>

#include <stddef.h>

/* In assembly, because a C compiler copies the arguments on the stack even for a jump. Each starts
 * with a landing pad for indirect calls, which older processors ignore. */
#if defined(__x86_64__)
#define JUMP_THROUGH(pointer) "endbr64\n jmp *" pointer "(%rip)\n"
#elif defined(__aarch64__)
#define JUMP_THROUGH(pointer)                                                                      \
    "hint 34\n adrp x16, " pointer "\n add x16, x16, :lo12:" pointer "\n ldar x16, [x16]\n br "    \
    "x16\n"
#else
#error "Oriel runs on x86-64 and AArch64"
#endif

#define DEFINE_SYMBOL(symbol, linkage, ...)                                                        \
    static const oriel_symbol_t symbol##_description = {.name = #symbol, __VA_ARGS__};             \
    static routine_fn symbol##_first;                                                              \
    __attribute__((used)) routine_fn *symbol##_target = symbol##_first;                            \
    __attribute__((cold, no_sanitize_address)) static word_t symbol##_first(PARAMETERS)            \
    {                                                                                              \
        routine_fn *target = (routine_fn *)oriel_symbol_resolve(&symbol##_description);            \
        __atomic_store_n(&symbol##_target, target, __ATOMIC_RELEASE);                              \
        word_t result = target(ARGUMENTS);                                                         \
        FORBID_TAIL_CALL();                                                                        \
        return result;                                                                             \
    }                                                                                              \
    __asm__(".pushsection .text\n .p2align 4\n ." #linkage " " #symbol "\n .type " #symbol         \
            ", %function\n" #symbol ":\n" JUMP_THROUGH(#symbol "_target") ".size " #symbol         \
                                                                          ", . - " #symbol         \
                                                                          "\n .popsection");

#define EXPORT_PAIR(symbol, profiling_symbol, ...)                                                 \
    EXPORT(symbol, weak, __VA_ARGS__)                                                              \
    EXPORT(profiling_symbol, globl, .is_profiling = true, __VA_ARGS__)

#define ORIEL_ROUTINE(name) EXPORT_PAIR(name, P##name, .binding = "oriel_" #name)
#define ORIEL_WRAPPER(name)                                                                        \
    EXPORT_PAIR(name, P##name, .binding = "oriel_" #name, .is_wrapper = true)
#define ORIEL_FORTRAN(lower, upper)                                                                \
    EXPORT_PAIR(mpi_##lower, pmpi_##lower, .binding = "oriel_fortran_" #lower)                     \
    EXPORT_PAIR(mpi_##lower##_, pmpi_##lower##_, .binding = "oriel_fortran_" #lower)               \
    EXPORT_PAIR(mpi_##lower##__, pmpi_##lower##__, .binding = "oriel_fortran_" #lower)             \
    EXPORT_PAIR(MPI_##upper, PMPI_##upper, .binding = "oriel_fortran_" #lower)                     \
    EXPORT_PAIR(mpi_##lower##_f08_, pmpi_##lower##_f08_, .binding = "oriel_fortran_" #lower)       \
    EXPORT(pmpir_##lower##_f08_, globl, .binding = "oriel_fortran_" #lower, .is_profiling = true)
#define ORIEL_EXTENSION(name, lower, upper)                                                        \
    EXPORT_PAIR(name, P##name, .binding = "oriel_" #name, .is_extension = true)                    \
    FORTRAN_EXTENSION(mpix_##lower, pmpix_##lower, name)                                           \
    FORTRAN_EXTENSION(mpix_##lower##_, pmpix_##lower##_, name)                                     \
    FORTRAN_EXTENSION(mpix_##lower##__, pmpix_##lower##__, name)                                   \
    FORTRAN_EXTENSION(MPIX_##upper, PMPIX_##upper, name)
#define FORTRAN_EXTENSION(symbol, profiling_symbol, name)                                          \
    EXPORT_PAIR(symbol, profiling_symbol, .binding = "oriel_fortran_" #name, .is_extension = true)

#define EXPORT DEFINE_SYMBOL
#include "../bindings/routines.def"

/* A Fortran program may name none of the above, and a linker drops a library that nothing names.
 * Every one of them names these, so -loriel stays. */
EXPORT(mpi_finalize_, weak, .binding = NULL)
EXPORT(mpi_finalize_f08_, weak, .binding = NULL)
#undef EXPORT

#define EXPORT(symbol, ...) &symbol##_description,
const oriel_symbol_t *const oriel_symbols[] = {
#include "../bindings/routines.def"
    NULL};
