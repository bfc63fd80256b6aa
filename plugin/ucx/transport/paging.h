/* On-demand paging: a card that has it follows the page tables, so such a registration pins nothing
 * and never goes stale. All under the engine's lock, once UCX has started on cards.
 *
 * UCX registers for writing even what is only sent, and the card's fault on a page that cannot be
 * written breaks the connection. So a range is prefetched before its use, which fails harmlessly.
 */
#ifndef ORIEL_UCX_TRANSPORT_PAGING_H
#define ORIEL_UCX_TRANSPORT_PAGING_H

#include "transport/ucx.h"

#include <internal/memory_hooks.h>

/* Whether every card in use is proven to page on demand, in ranges of up to `longest` bytes. The
 * first call makes the trial. */
bool oriel_paging_works(int64_t longest);

/* For an origin's buffer. Gives a handle for ucp_mem_unmap, or NULL. */
ucp_mem_h oriel_paging_register(oriel_pages_t pages);
/* False unless all the pages are mapped and can be written. Makes a system call. */
bool oriel_paging_prefetch(ucp_mem_h handle, oriel_pages_t pages);

#endif
