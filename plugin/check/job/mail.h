/* Carries the touches of completed operations to the rank whose memory they touched. Each rank has
 * a ring in the shadow window for each origin. */
#ifndef ORIEL_CHECK_JOB_MAIL_H
#define ORIEL_CHECK_JOB_MAIL_H

#include "race/touch.h"

/* A touch at its origin. */
typedef struct oriel_letter {
    struct oriel_letter *next;
    oriel_touch_t touch;
    uint64_t snapshot;
    int owner;
} oriel_letter_t;

/* Before the shadow window opens. */
void oriel_mail_start(void);

/* These need the race lock. A new letter is zeroed; there is none if too many exist. */
oriel_letter_t *oriel_letter_new(void);
void oriel_letter_post(oriel_letter_t *letter);
/* Enters what has arrived into this process's history. Returns whether there was any. */
bool oriel_mail_receive(void);

/* Sends the letters that were posted. They have arrived after the next flush of the shadow window.
 * It waits if a ring is full, so every rank needs a thread that receives. */
void oriel_mail_send(void);
void oriel_mail_send_if_many(void);

#endif
