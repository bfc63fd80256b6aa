/* A library that starts before the heap, and whose fork handlers use it. */
#include <pthread.h>
#include <stdlib.h>

__attribute__((visibility("default"))) char *early_block;

static void before_fork(void)
{
    void *volatile block = malloc(1 << 20);
    free(block);
    if (early_block != NULL)
        early_block[0] = 'p';
}

static void in_child(void)
{
    if (early_block != NULL)
        early_block[1] = 'c';
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}
