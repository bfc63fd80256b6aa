/* UCX's doubly linked lists, which need none of its libraries. */
#ifndef ORIEL_UCX_BASE_LIST_H
#define ORIEL_UCX_BASE_LIST_H

#include <stddef.h>
#include <ucs/datastruct/list.h>

/* UCX's own goes through a null pointer, which is undefined. */
#undef ucs_offsetof
#define ucs_offsetof(type, member) offsetof(type, member)

#endif
