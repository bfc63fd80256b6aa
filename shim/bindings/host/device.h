/* Loading the device, at the first call that needs one. */
#ifndef ORIEL_BINDINGS_DEVICE_H
#define ORIEL_BINDINGS_DEVICE_H

/* Notes where the installation keeps its devices. */
void oriel_device_set_directory(const char *bundled);

/* Checks the settings and loads the device, once. Stops the job if either fails. */
void oriel_device_require(const char *call);

#endif
