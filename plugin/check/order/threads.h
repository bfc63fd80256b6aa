/* The order among the threads of this process. What a thread does before it releases a key comes
 * before what another does after it acquires that key. Keys may share storage, which can only add
 * order. Neither function takes a lock. */
#ifndef ORIEL_CHECK_ORDER_THREADS_H
#define ORIEL_CHECK_ORDER_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* After the clocks have started. Until then the two functions do nothing. */
void oriel_threads_start(void);

/* They also do nothing until this has said that the program has a second thread. */
void oriel_threads_expect_more(void);
bool oriel_threads_are_many(void);

void oriel_threads_release(uintptr_t key);
void oriel_threads_acquire(uintptr_t key);

#endif
