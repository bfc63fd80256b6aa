/* This process's shared segments, made by ucp_mem_map. The first, its home, tells neighbours how to
 * map the others, and holds its inbox. */
#ifndef ORIEL_UCX_FABRIC_SEGMENT_H
#define ORIEL_UCX_FABRIC_SEGMENT_H

#include "fabric/inbox.h"
#include "fabric/transport.h"

enum { ORIEL_SEGMENTS_MAX = 128, ORIEL_HOME_SEGMENT = ORIEL_SEGMENTS_MAX };

/* An id is never reused. Modulo ORIEL_SEGMENTS_MAX it is an index; 0 means private memory. */
typedef uint64_t oriel_segment_id_t;

/* An address in its owner's memory. */
typedef struct oriel_place {
    oriel_segment_id_t segment;
    int64_t address;
} oriel_place_t;

/* Starts every segment, so that a neighbour can tell that it has mapped the right one. */
typedef struct oriel_stamp {
    uint64_t uid;
    oriel_segment_id_t segment;
} oriel_stamp_t;

typedef struct oriel_segment {
    _Atomic(oriel_segment_id_t) id; /* 0 while the entry is unused */
    _Atomic(int64_t) address, size;
    bool is_shared; /* UCX falls back to private memory without a word */
    oriel_key_t key;
} oriel_segment_t;

typedef struct oriel_home {
    oriel_stamp_t stamp;
    _Atomic(uint64_t) retired;             /* how many segments have been destroyed */
    _Alignas(128) _Atomic(int64_t) polled; /* when an application thread last served requests */
    _Alignas(128) atomic_bool asleep;      /* the agent needs a bell */
    oriel_inbox_t inbox;
    oriel_segment_t segments[ORIEL_SEGMENTS_MAX];
} oriel_home_t;

extern oriel_home_t *oriel_home;

oriel_status_t oriel_segments_init(void);

/* The pool serialises these three. A new segment offers [*start, *start + size); NULL means that
 * none can be had, for the reason in `*cause`. */
oriel_segment_t *oriel_segment_create(int64_t size, int64_t *start, const char **cause);
void oriel_segment_destroy(oriel_segment_t *segment);
/* Gives the whole pages in a range back to the system, if that is safe. */
bool oriel_segment_discard(int64_t address, int64_t size);

/* The segment that holds a whole range, or NULL. Any thread may ask. */
const oriel_segment_t *oriel_segment_find(int64_t address, int64_t size);
/* Its segment is 0 unless neighbours can map the whole range. */
oriel_place_t oriel_segment_place(const void *address, int64_t size);
int oriel_segment_count(void);
/* Why some segment is private memory, or NULL if none ever was. */
const char *oriel_segment_trouble(void);

#endif
