#include "codes.h"

#include "loader.h"
#include "refusal.h"

#include <pthread.h>
#include <string.h>

/* Hosts have few codes to add and never take one back, so each class has a ring of them. */
enum { CODES_PER_CLASS = 16 };

typedef struct code_ring {
    unsigned turn;
    int codes[CODES_PER_CLASS];
    char texts[CODES_PER_CLASS][MPI_MAX_ERROR_STRING];
} code_ring_t;

static pthread_mutex_t rings_lock = PTHREAD_MUTEX_INITIALIZER;
static code_ring_t rings[ORIEL_CLASS_LIMIT];
static int notification_class;
/* Open MPI leaves a hole in its table if two threads add to it at once, and crashes on that later.
 */
static pthread_mutex_t adding_lock = PTHREAD_MUTEX_INITIALIZER;

int oriel_notification_class(void)
{
#ifdef MPI_ERR_RMA_NOTIFICATION
    return MPI_ERR_RMA_NOTIFICATION;
#else
    pthread_mutex_lock(&adding_lock);
    if (notification_class == 0 && PMPI_Add_error_class(&notification_class) == MPI_SUCCESS)
        PMPI_Add_error_string(notification_class,
                              "MPIX_ERR_RMA_NOTIFICATION: no such notification counter");
    int class = notification_class != 0 ? notification_class : MPI_ERR_ARG;
    pthread_mutex_unlock(&adding_lock);
    return class;
#endif
}

int oriel_code_for(int class, const char *text)
{
    if (class >= ORIEL_CLASS_LIMIT)
        return class;
    code_ring_t *ring = &rings[class];
    if (class == ORIEL_CLASS_NOTIFICATION)
        class = oriel_notification_class();
    char escaped[MPI_MAX_ERROR_STRING];
    oriel_escape(text, sizeof escaped - 1, escaped);
    unsigned slot = __atomic_fetch_add(&ring->turn, 1, __ATOMIC_RELAXED) % CODES_PER_CLASS;
    int code = ORIEL_LOAD(ring->codes[slot]), class_of_code = -1;
    pthread_mutex_lock(&adding_lock);
    if (code == 0 &&
        (PMPI_Add_error_code(class, &code) != MPI_SUCCESS ||
         PMPI_Error_class(code, &class_of_code) != MPI_SUCCESS || class_of_code != class))
        code = class;
    pthread_mutex_unlock(&adding_lock);
    pthread_mutex_lock(&rings_lock);
    ORIEL_STORE(ring->codes[slot], code);
    memcpy(ring->texts[slot], escaped, strlen(escaped) + 1);
    pthread_mutex_unlock(&rings_lock);
    return code;
}

bool oriel_code_text(int code, char *text)
{
    bool found = false;
    pthread_mutex_lock(&rings_lock);
    for (int class = 1; class < ORIEL_CLASS_LIMIT && !found; class ++) {
        const code_ring_t *ring = &rings[class];
        for (int i = 0; i < CODES_PER_CLASS && ring->codes[i] != 0 && !found; i++) {
            found = ring->codes[i] == code && code != class;
            if (found)
                memcpy(text, ring->texts[i], strlen(ring->texts[i]) + 1);
        }
    }
    pthread_mutex_unlock(&rings_lock);
    return found;
}

void oriel_codes_forget(void)
{
    notification_class = 0;
    pthread_mutex_lock(&rings_lock);
    for (int class = 0; class < ORIEL_CLASS_LIMIT; class ++) {
        if (rings[class].turn == 0)
            continue;
        rings[class].turn = 0;
        memset(rings[class].codes, 0, sizeof rings[class].codes);
    }
    pthread_mutex_unlock(&rings_lock);
}
