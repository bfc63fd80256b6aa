/* The order that OpenMP gives. */
#include "threads.h"

#include <stdlib.h>

/* Its header is the compiler's own, which the lint does not have. */
int omp_get_thread_num(void);

static void barrier(void)
{
    STORE(cells[0]);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            /* fault: omp_barrier */
            GET_OWN();
        else
            await_the_get();
        if (is_right) {
#pragma omp barrier
        }
        if (omp_get_thread_num() == 0)
            /* fault: omp_barrier */
            LOAD(cells[0]);
    }
    STORE(cells[0]);
}

static void critical(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
#pragma omp critical(first)
        /* fault: critical */
        GET_OWN();
    } else {
        await_the_get();
        if (is_right) {
#pragma omp critical(first)
            LOAD(cells[0]);
        } else {
#pragma omp critical(second)
            /* fault: critical */
            LOAD(cells[0]);
        }
    }
}

static void sections(void)
{
    int ran = 0;
#pragma omp parallel sections num_threads(2) reduction(+ : ran)
    {
#pragma omp section
        {
            /* fault: sections */
            GET_OWN();
            ran += 1;
        }
#pragma omp section
        {
            await_the_get();
            /* fault: sections */
            LOAD(cells[is_right]);
            ran += 10;
        }
#pragma omp section
        ran += 100;
    }
    if (ran != 111)
        abort();
}

static void task(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        STORE(cells[0]);
#pragma omp task
        /* fault: task */
        GET_OWN();
        await_the_get();
        if (is_right) {
#pragma omp taskwait
        }
        /* fault: task */
        LOAD(cells[0]);
    }
}

/* These have no faulty twin, since which thread runs what is the runtime's choice. */
static void dependences_and_loops(void)
{
    enum { TURNS = 40 };
    int sum = 0, copied[3] = {1, 2, 3};
#pragma omp parallel num_threads(3)
    {
#pragma omp single
        {
#pragma omp task depend(out : sum)
            GET_OWN();
#pragma omp task depend(inout : sum) firstprivate(copied)
            sum = cells[0] + copied[2];
#pragma omp taskwait
#pragma omp taskloop reduction(+ : sum) grainsize(3)
            for (int i = 0; i < TURNS; i++)
                sum += cells[0] + i;
        }
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 6; i++) {
#pragma omp ordered
            if (i % 2 == 0)
                GET_OWN();
            else
                LOAD(cells[0]);
        }
#pragma omp for ordered(1) schedule(static, 1)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered depend(sink : i - 1)
            GET_OWN();
#pragma omp ordered depend(source)
        }
    }
    await_the_get();
    if (sum != 3 + TURNS * (TURNS - 1) / 2)
        abort();
}

twin_fn *const openmp_twins[] = {barrier, critical, sections, task, dependences_and_loops, NULL};
