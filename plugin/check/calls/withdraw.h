/* A program may ask whether its MPI has a newer routine, by a weak reference or by dlsym, as mpi4py
 * does. It must not find one here that the host lacks. */
#ifndef ORIEL_CHECK_CALLS_WITHDRAW_H
#define ORIEL_CHECK_CALLS_WITHDRAW_H

/* Of these exports, which end in NULL, takes back each that no later library defines. The host must
 * be in view. */
void oriel_withdraw_absent(const char *const *names);

#endif
