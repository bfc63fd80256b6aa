/* Checks of the ORIEL_* environment, and the grammar of ORIEL_DEVICE. */
#include "loader.h"

#include <internal/settings.h>
#include <stdio.h>
#include <unistd.h>

static const char prefix[] = "ORIEL_";

oriel_status_t oriel_settings_check_values(void)
{
    for (oriel_setting_id_t id = 0; id < ORIEL_SETTING_COUNT; id++) {
        if (!oriel_setting_is_valid(id))
            return oriel_fail(ORIEL_ERR_ARG, "%s=%.200s is not valid; expected: %s",
                              oriel_setting(id)->name, oriel_setting_text(id),
                              oriel_setting(id)->valid);
    }
    return ORIEL_OK;
}

static bool is_setting(const char *name, size_t length)
{
    for (oriel_setting_id_t id = 0; id < ORIEL_SETTING_COUNT; id++) {
        const char *known = oriel_setting(id)->name;
        if (strlen(known) == length && strncmp(name, known, length) == 0)
            return true;
    }
    return false;
}

/* ORIEL_<DEVICE>_* belongs to a selected device, unless the table above already covers it. */
static bool belongs_to_device(const char *name, const oriel_chain_t *chain)
{
    name += sizeof prefix - 1;
    for (int i = 0; i < chain->count; i++) {
        const char *device = chain->links[i].name;
        if (oriel_text_choice(device, "ucx, profile, check, host") >= 0)
            continue;
        size_t at = 0;
        while (device[at] != '\0' &&
               name[at] == (isalnum((unsigned char)device[at]) ? toupper(device[at]) : '_'))
            at++;
        if (device[at] == '\0' && name[at] == '_')
            return true;
    }
    return false;
}

void oriel_settings_check_names(void)
{
    char valid[ORIEL_MESSAGE_MAX];
    size_t used = 0;
    for (oriel_setting_id_t id = 0; id < ORIEL_SETTING_COUNT; id++)
        used += (size_t)snprintf(valid + used, sizeof valid - used, "%s%s", used > 0 ? ", " : "",
                                 oriel_setting(id)->name);

    oriel_chain_t chain;
    if (oriel_chain_parse(&chain) != ORIEL_OK)
        chain.count = 0;
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        size_t length = strcspn(*entry, "=");
        if (strncasecmp(*entry, prefix, sizeof prefix - 1) == 0 && !is_setting(*entry, length) &&
            !belongs_to_device(*entry, &chain))
            oriel_log(ORIEL_LOG_WARN, "%.*s is not a setting and is ignored; the settings are %s",
                      (int)length, *entry, valid);
    }
}

bool oriel_settings_choose_host(void)
{
    return oriel_text_choice(oriel_setting_text(ORIEL_SETTING_DEVICE), "host") == 0;
}

bool oriel_settings_name_device(void)
{
    const char *text = oriel_setting_text(ORIEL_SETTING_DEVICE);
    return text != oriel_setting(ORIEL_SETTING_DEVICE)->fallback &&
           oriel_text_choice(text, "profile:ucx") != 0;
}

static bool is_selected(const char *layer)
{
    oriel_chain_t chain;
    bool is_asked = false;
    if (oriel_chain_parse(&chain) == ORIEL_OK) {
        for (int i = 0; i < chain.count; i++)
            is_asked |= strcmp(chain.links[i].name, layer) == 0;
    }
    return is_asked;
}

bool oriel_settings_ask_for_report(void)
{
    return is_selected("profile");
}

bool oriel_settings_ask_for_check(void)
{
    return is_selected("check");
}

static void name_link(const char *text, size_t length, char name[NAME_MAX + 1])
{
    const char *slash = memrchr(text, '/', length);
    if (slash != NULL) {
        length -= (size_t)(slash + 1 - text);
        text = slash + 1;
    }
    if (length > 3 && strncmp(text + length - 3, ".so", 3) == 0) {
        length -= 3;
        if (length > 3 && strncmp(text, "lib", 3) == 0) {
            text += 3;
            length -= 3;
        }
    }
    size_t at = 0;
    for (; at < length && at < NAME_MAX; at++)
        name[at] = (char)tolower((unsigned char)text[at]);
    name[at] = '\0';
}

oriel_status_t oriel_chain_parse(oriel_chain_t *chain)
{
    const char *whole = oriel_setting_text(ORIEL_SETTING_DEVICE);
    chain->count = 0;
    for (const char *text = whole;; text++) {
        const char *end = strchrnul(text, ':');
        while (isspace((unsigned char)*text))
            text++;
        size_t length = (size_t)(end - text);
        while (length > 0 && isspace((unsigned char)text[length - 1]))
            length--;
        if (length == 0 || length >= PATH_MAX || chain->count == ORIEL_CHAIN_MAX)
            return oriel_fail(
                ORIEL_ERR_ARG, "ORIEL_DEVICE=%.200s is not valid; expected: %s (at most %d layers)",
                whole, oriel_setting(ORIEL_SETTING_DEVICE)->valid, ORIEL_CHAIN_MAX - 1);
        chain->links[chain->count].text = text;
        chain->links[chain->count].length = length;
        name_link(text, length, chain->links[chain->count++].name);
        if (*end == '\0')
            return ORIEL_OK;
        text = end;
    }
}
