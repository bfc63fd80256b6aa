/* What the files that intercept the C library have in common. */
#ifndef ORIEL_FRONT_SUBSCRIBERS_H
#define ORIEL_FRONT_SUBSCRIBERS_H

#include <dlfcn.h>
#include <internal/memory_hooks.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

#define ORIEL_INTERCEPTS __attribute__((visibility("default")))

/* The list, newest first. It only grows, so it is read without a lock. */
extern _Atomic(oriel_memory_hooks_t *) oriel_subscribers;

/* The pages that a range of bytes touches. */
static inline oriel_pages_t oriel_pages_of(const void *base, size_t size)
{
    uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)base;
    return (oriel_pages_t){(int64_t)(start & -page), (int64_t)((start + size + page - 1) & -page)};
}

/* The definition that a program would call without this library. */
static inline void *oriel_next_definition(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    return next != NULL ? next : dlsym(RTLD_DEFAULT, name); /* the C library comes before this */
}

/* See oriel_memory_watch_loading. */
void oriel_subscribers_note_loading(void);

/* Whether any subscriber's `is_copied` says so. */
bool oriel_subscribers_copy(oriel_pages_t pages);
void oriel_subscribers_unshare(oriel_pages_t pages);

#endif
