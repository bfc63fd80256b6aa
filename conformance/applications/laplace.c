/* Solves a 64 x 64 Laplacian with PETSc, and prints "132 iterations, norm 11329.209184". It uses
 * windows with -sf_type window -sf_window_flavor create -sf_window_sync fence (or lock, active). */
#if __has_include(<petscksp.h>) /* ci/lint reads this file, and does not install PETSc */
#include <petscksp.h>

enum { SIDE = 64, CELLS = SIDE * SIDE };

int main(int argc, char **argv)
{
    PetscInt low, high, iterations;
    PetscReal norm;
    Mat matrix;
    Vec solution, ones;
    KSP solver;
    PC jacobi;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, CELLS, CELLS, 5, NULL, 5,
                           NULL, &matrix));
    PetscCall(MatGetOwnershipRange(matrix, &low, &high));
    for (PetscInt row = low; row < high; row++) {
        /* PETSc skips a negative column. */
        PetscInt columns[] = {row, row - SIDE, row + SIDE < CELLS ? row + SIDE : -1,
                              row % SIDE > 0 ? row - 1 : -1, row % SIDE < SIDE - 1 ? row + 1 : -1};
        PetscScalar values[] = {4, -1, -1, -1, -1};
        PetscCall(MatSetValues(matrix, 1, &row, 5, columns, values, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatCreateVecs(matrix, &solution, &ones));
    PetscCall(VecSet(ones, 1));

    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPGetPC(solver, &jacobi));
    PetscCall(PCSetType(jacobi, PCJACOBI));
    PetscCall(KSPSetTolerances(solver, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, 2000));
    PetscCall(KSPSolve(solver, ones, solution));
    PetscCall(KSPGetIterationNumber(solver, &iterations));
    PetscCall(VecNorm(solution, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations, norm %.6f\n", (int)iterations, norm));

    PetscCall(KSPDestroy(&solver));
    PetscCall(MatDestroy(&matrix));
    PetscCall(VecDestroy(&solution));
    PetscCall(VecDestroy(&ones));
    return PetscFinalize();
}
#endif
