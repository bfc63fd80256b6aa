#include "wireup/neighbour.h"

#include "fabric/doorbell.h"
#include "wireup/trouble.h"

#include <unistd.h>

static atomic_bool some_lack_mailbox;

static void wait_for_handover(void *wait)
{
    oriel_wait_step(wait, "a neighbour to hand over its memory", -1);
}

static bool should_map(const oriel_process_t *process)
{
    return process->is_neighbour && process != &oriel_self && !process->is_met;
}

static oriel_mappings_t *map(oriel_wait_t *wait, const oriel_contact_t *contact)
{
    const char *cause;
    oriel_mappings_t *mappings = oriel_mappings_open(
        &contact->locator, wait == NULL ? NULL : wait_for_handover, wait, &cause);
    if (mappings == NULL)
        oriel_trouble_add(cause);
    return mappings;
}

static void settle(oriel_process_t *process, oriel_mappings_t *mappings)
{
    process->is_met = true;
    process->mappings = mappings;
    if (mappings != NULL && oriel_doorbell_is_in_reach(process->contact.uid))
        process->mailbox = oriel_mappings_header(mappings);
    else
        oriel_poke(&some_lack_mailbox, true);
}

oriel_process_t *oriel_neighbour_meet(oriel_wait_t *wait, const oriel_contact_t *contact)
{
    oriel_engine_lock();
    oriel_process_t *process = oriel_process_meet(contact);
    bool is_new = should_map(process);
    oriel_engine_unlock();
    if (!is_new)
        return process;
    oriel_mappings_t *mappings = map(wait, contact);
    oriel_engine_lock();
    if (!process->is_met)
        settle(process, mappings);
    else if (mappings != NULL)
        oriel_mappings_close(mappings); /* another thread was quicker */
    oriel_engine_unlock();
    return process;
}

oriel_process_t *oriel_neighbour_meet_locked(const oriel_contact_t *contact)
{
    oriel_process_t *process = oriel_process_meet(contact);
    if (should_map(process) && oriel_config.force == ORIEL_FORCE_NOTHING)
        settle(process, map(NULL, contact));
    return process;
}

bool oriel_neighbour_is_open(const oriel_contact_t *contact)
{
    const oriel_locator_t *locator = &contact->locator;
    if (oriel_peek(&some_lack_mailbox) || !oriel_file_exists(&locator->file))
        return false;
    int fd = oriel_file_open(&locator->file, locator->pid);
    return fd >= 0 && close(fd) == 0 && oriel_doorbell_is_in_reach(contact->uid);
}
