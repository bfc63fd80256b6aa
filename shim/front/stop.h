/* Ending the job without the help of the bindings. */
#ifndef ORIEL_FRONT_STOP_H
#define ORIEL_FRONT_STOP_H

/* Ends the job, because the routine `name` cannot be served. */
_Noreturn void oriel_symbol_stop(const char *name, const char *why);

#endif
