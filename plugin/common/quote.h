/* Users' text, made safe for a terminal and for JSON. */
#ifndef ORIEL_COMMON_QUOTE_H
#define ORIEL_COMMON_QUOTE_H

#include <stdio.h>

/* Writes any bytes as a JSON string. Control characters are escaped, so the result is safe on a
 * terminal too; a byte that is no part of a UTF-8 character becomes U+FFFD. */
void oriel_write_quoted(const char *text, FILE *out);

/* The same without the quotation marks. */
void oriel_write_escaped(const char *text, FILE *out);

#endif
