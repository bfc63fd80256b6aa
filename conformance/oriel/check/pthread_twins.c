/* The order that POSIX threads give. */
#include "threads.h"

#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static bool is_signalled;

static pthread_t start(void *(*body)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    return thread;
}

static void *get_and_exit(void *unused)
{
    /* fault: join */
    GET_OWN();
    pthread_exit(unused);
}

static void create_and_join(void)
{
    STORE(cells[0]);
    pthread_t thread = start(get_and_exit);
    await_the_get();
    if (is_right)
        pthread_join(thread, NULL);
    /* fault: join */
    LOAD(cells[0]);
    if (!is_right)
        pthread_join(thread, NULL);
}

static void *get_under_a_mutex(void *unused)
{
    pthread_mutex_lock(&mutexes[1]);
    /* fault: mutex */
    GET_OWN();
    pthread_mutex_unlock(&mutexes[1]);
    return unused;
}

static void mutex(void)
{
    pthread_t thread = start(get_under_a_mutex);
    await_the_get();
    pthread_mutex_lock(&mutexes[is_right]);
    /* fault: mutex */
    LOAD(cells[0]);
    pthread_mutex_unlock(&mutexes[is_right]);
    pthread_join(thread, NULL);
}

static void signal_condition(void)
{
    pthread_mutex_lock(&mutexes[0]);
    is_signalled = true;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutexes[0]);
}

static void *get_and_signal(void *unused)
{
    if (!is_right)
        signal_condition();
    /* fault: condition */
    GET_OWN();
    if (is_right)
        signal_condition();
    return unused;
}

static void condition_variable(void)
{
    pthread_t thread = start(get_and_signal);
    pthread_mutex_lock(&mutexes[0]);
    while (!is_signalled)
        pthread_cond_wait(&condition, &mutexes[0]);
    pthread_mutex_unlock(&mutexes[0]);
    await_the_get();
    /* fault: condition */
    LOAD(cells[0]);
    pthread_join(thread, NULL);
}

static void *get_and_post(void *unused)
{
    sem_post(&semaphore);
    /* fault: semaphore */
    GET_OWN();
    if (is_right)
        sem_post(&semaphore);
    return unused;
}

static void semaphores(void)
{
    sem_init(&semaphore, 0, 0);
    pthread_t thread = start(get_and_post);
    for (int i = 0; i <= is_right; i++)
        sem_wait(&semaphore);
    await_the_get();
    /* fault: semaphore */
    LOAD(cells[0]);
    pthread_join(thread, NULL);
}

static void *put_to_rank_1(void *unused)
{
    /* fault: other_threads_message */
    PUT_AND_FLUSH();
    atomic_store_explicit(&has_got, true, memory_order_relaxed);
    return unused;
}

static void message_of_another_thread(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        pthread_t thread = start(put_to_rank_1);
        await_the_get();
        if (is_right)
            MPI_Win_flush(1, win);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    } else if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        /* fault: other_threads_message */
        LOAD(cells[0]);
    }
    MPI_Win_unlock_all(win);
}

static void get_once(void)
{
    /* fault: once */
    GET_OWN();
}

static void *run_once(void *once)
{
    pthread_once(once, get_once);
    return NULL;
}

static void once(void)
{
    static pthread_once_t control = PTHREAD_ONCE_INIT;
    pthread_t thread;
    pthread_create(&thread, NULL, run_once, &control);
    await_the_get();
    if (is_right)
        run_once(&control);
    /* fault: once */
    LOAD(cells[0]);
    pthread_join(thread, NULL);
}

twin_fn *const pthread_twins[] = {
    create_and_join, mutex, condition_variable, semaphores, message_of_another_thread, once, NULL};
