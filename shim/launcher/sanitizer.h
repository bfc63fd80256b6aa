/* AddressSanitizer's shared runtime stops a program unless it is the first library, for fear that
 * an earlier one replaces malloc. liboriel.so comes earlier and replaces nothing that the sanitizer
 * intercepts, so that one check is turned off, in two ways that cover each other:
 *
 * - The launcher puts the option ahead of the user's ASAN_OPTIONS, but a wrapper may reset those.
 * - liboriel.so offers it as the default, but a program may have defaults of its own. */
#ifndef ORIEL_LAUNCHER_SANITIZER_H
#define ORIEL_LAUNCHER_SANITIZER_H

#define ORIEL_ASAN_OPTION "verify_asan_link_order=0"

#endif
