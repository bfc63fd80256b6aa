#include "workers.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct worker {
    pthread_t thread;
    void (*body)(const window_t *w, int thread);
    const window_t *w;
    int number;
} worker_t;

static void *work(void *argument)
{
    const worker_t *worker = argument;
    worker->body(worker->w, worker->number);
    return NULL;
}

void in_threads(int count, const window_t *w, void (*body)(const window_t *w, int thread))
{
    worker_t *workers = allocate(count * sizeof *workers);
    for (int i = 0; i < count; i++) {
        workers[i] = (worker_t){.body = body, .w = w, .number = i};
        if (!CHECK_EQ(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0))
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    for (int i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
}
