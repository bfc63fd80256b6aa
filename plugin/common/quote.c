#include "quote.h"

#include <stdbool.h>
#include <stdint.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Returns the length of the UTF-8 character at `text` and sets it, or 0 if there is none. */
static int decode(const unsigned char *text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    if (length == 0 || *text >= 0xf8)
        return 0;
    uint32_t value = length == 1 ? *text : *text & (0xffU >> (length + 1));
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3f);
    }
    *character = value;
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < least[length] || value > 0x10ffff || surrogate ? 0 : length;
}

/* Control characters, line separators and the marks that reorder the text around them. */
static bool disturbs_display(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void oriel_write_escaped(const char *text, FILE *out)
{
    while (*text != '\0') {
        uint32_t character = 0;
        int length = decode((const unsigned char *)text, &character);
        if (length == 0)
            fprintf(out, "\\u%04x", REPLACEMENT_CHARACTER);
        else if (disturbs_display(character))
            fprintf(out, "\\u%04x", character);
        else if (character == '"' || character == '\\')
            fprintf(out, "\\%c", *text);
        else
            fwrite(text, 1, (size_t)length, out);
        text += length > 0 ? length : 1;
    }
}

void oriel_write_quoted(const char *text, FILE *out)
{
    fputc('"', out);
    oriel_write_escaped(text, out);
    fputc('"', out);
}
