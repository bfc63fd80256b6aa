/* Every ORIEL_* setting and how its value is read. The launcher, the shim and the bundled devices
 * share this table. It is not installed. */
#ifndef ORIEL_INTERNAL_SETTINGS_H
#define ORIEL_INTERNAL_SETTINGS_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum oriel_setting_id {
    ORIEL_SETTING_DEVICE,
    ORIEL_SETTING_DEVICE_PATH,
    ORIEL_SETTING_LOG,
    ORIEL_SETTING_RULES,
    ORIEL_SETTING_ROUTE,
    ORIEL_SETTING_BOOTSTRAP,
    ORIEL_SETTING_AGENT,
    ORIEL_SETTING_AGENT_CPU,
    ORIEL_SETTING_POOL_KEEP,
    ORIEL_SETTING_HEAP,
    ORIEL_SETTING_RING,
    ORIEL_SETTING_COPY_MIN,
    ORIEL_SETTING_RKEY_MIN,
    ORIEL_SETTING_STALL_SECONDS,
    ORIEL_SETTING_REPORT_JSON,
    ORIEL_SETTING_CHECK_JSON,
    ORIEL_SETTING_CHECK_WATCH,
    ORIEL_SETTING_COUNT
} oriel_setting_id_t;

typedef enum oriel_setting_kind {
    ORIEL_SETTING_TEXT,
    ORIEL_SETTING_CHOICE, /* its value is the position of a word in `valid` */
    ORIEL_SETTING_BYTES,
    ORIEL_SETTING_NUMBER
} oriel_setting_kind_t;

typedef struct oriel_setting {
    const char *name;
    oriel_setting_kind_t kind;
    const char *fallback; /* stands for an unset or blank value; "" reads as -1 */
    const char *valid;    /* the choices, or what a message should say is expected */
} oriel_setting_t;

#define ORIEL_VALID_BYTES "a number of bytes, such as 4096, 64K, 16M or 1G"

static inline const oriel_setting_t *oriel_setting(oriel_setting_id_t id)
{
    static const oriel_setting_t table[ORIEL_SETTING_COUNT] = {
        {"ORIEL_DEVICE", ORIEL_SETTING_TEXT, "ucx", "host, a name, a path or LAYER:DEVICE"},
        {"ORIEL_DEVICE_PATH", ORIEL_SETTING_TEXT, "", "directories separated by colons"},
        {"ORIEL_LOG", ORIEL_SETTING_CHOICE, "warn", "error, warn, info, debug"},
        {"ORIEL_RULES", ORIEL_SETTING_CHOICE, "auto", "auto, strict, lenient"},
        {"ORIEL_ROUTE", ORIEL_SETTING_CHOICE, "auto", "auto, rkey, message"},
        {"ORIEL_BOOTSTRAP", ORIEL_SETTING_CHOICE, "auto", "auto, pmix, mpi"},
        {"ORIEL_AGENT", ORIEL_SETTING_CHOICE, "on", "off, on"},
        {"ORIEL_AGENT_CPU", ORIEL_SETTING_NUMBER, "", "the number of a CPU"},
        {"ORIEL_POOL_KEEP", ORIEL_SETTING_BYTES, "64M", ORIEL_VALID_BYTES},
        {"ORIEL_HEAP", ORIEL_SETTING_CHOICE, "private", "private, shared"},
        {"ORIEL_RING", ORIEL_SETTING_CHOICE, "on", "off, on"},
        {"ORIEL_COPY_MIN", ORIEL_SETTING_BYTES, "16K", ORIEL_VALID_BYTES},
        {"ORIEL_RKEY_MIN", ORIEL_SETTING_BYTES, "8K", ORIEL_VALID_BYTES},
        {"ORIEL_STALL_SECONDS", ORIEL_SETTING_NUMBER, "0", "a number of seconds; 0 is off"},
        {"ORIEL_REPORT_JSON", ORIEL_SETTING_TEXT, "", "the path of a file"},
        {"ORIEL_CHECK_JSON", ORIEL_SETTING_TEXT, "", "the path of a file"},
        {"ORIEL_CHECK_WATCH", ORIEL_SETTING_CHOICE, "sample", "off, sample, all"},
    };
    return &table[id];
}

/* Returns where `text` starts without the white space around it, and sets its length. */
static inline const char *oriel_text_trim(const char *text, size_t *length)
{
    while (isspace((unsigned char)*text))
        text++;
    *length = strlen(text);
    while (*length > 0 && isspace((unsigned char)text[*length - 1]))
        --*length;
    return text;
}

/* The position of `text` in a list such as "auto, rkey", in any letter case, or -1. */
static inline int oriel_text_choice(const char *text, const char *choices)
{
    size_t length;
    text = oriel_text_trim(text, &length);
    for (int position = 0; *choices != '\0'; position++) {
        size_t word = strcspn(choices, ",");
        if (word == length && strncasecmp(text, choices, word) == 0)
            return position;
        choices += word;
        choices += strspn(choices, ", ");
    }
    return -1;
}

/* Reads a decimal number that is not negative, or gives -1. With `sized`, it may end in a unit
 * such as K, MB or GiB, each a power of 1,024. The application's locale plays no part. */
static inline double oriel_text_number(const char *text, bool sized)
{
    static const char *const units[] = {"b", "k, kb, kib", "m, mb, mib", "g, gb, gib",
                                        "t, tb, tib"};
    double value = 0, scale = 1;
    size_t length;
    text = oriel_text_trim(text, &length);
    if (!isdigit((unsigned char)text[*text == '.']))
        return -1;
    for (; isdigit((unsigned char)*text); text++)
        value = value * 10 + (*text - '0');
    for (text += *text == '.'; isdigit((unsigned char)*text); text++) {
        value = value * 10 + (*text - '0');
        scale *= 10;
    }
    value /= scale;
    text = oriel_text_trim(text, &length);
    for (size_t i = 0; sized && length > 0 && i < sizeof units / sizeof *units; i++) {
        if (oriel_text_choice(text, units[i]) >= 0) {
            value *= (double)(UINT64_C(1) << (10 * i));
            length = 0;
        }
    }
    return length == 0 && value < 0x1p62 ? value : -1;
}

/* The setting as it was typed, or its fallback. */
static inline const char *oriel_setting_text(oriel_setting_id_t id)
{
    size_t length = 0;
    const char *text = getenv(oriel_setting(id)->name);
    if (text != NULL)
        oriel_text_trim(text, &length);
    return length > 0 ? text : oriel_setting(id)->fallback;
}

/* The value of a setting that is not text, or -1 if it has none or is misspelt. */
static inline double oriel_setting_value(oriel_setting_id_t id)
{
    const oriel_setting_t *setting = oriel_setting(id);
    if (setting->kind == ORIEL_SETTING_CHOICE)
        return oriel_text_choice(oriel_setting_text(id), setting->valid);
    return oriel_text_number(oriel_setting_text(id), setting->kind == ORIEL_SETTING_BYTES);
}

/* The shim loads no device unless this holds for every setting. */
static inline bool oriel_setting_is_valid(oriel_setting_id_t id)
{
    return oriel_setting(id)->kind == ORIEL_SETTING_TEXT || *oriel_setting_text(id) == '\0' ||
           oriel_setting_value(id) >= 0;
}

#endif
