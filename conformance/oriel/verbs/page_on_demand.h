/* What the library page_on_demand counts. A test finds it by dlsym, as "paging_counts". */
#ifndef CONFORMANCE_PAGE_ON_DEMAND_H
#define CONFORMANCE_PAGE_ON_DEMAND_H

#include <stdint.h>

typedef struct paging_counts {
    int64_t registrations, prefetches;
    int64_t bytes; /* that were transferred through such registrations */
} paging_counts_t;

#endif
