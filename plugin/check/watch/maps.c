#include "watch/maps.h"

#include "base/system.h"

#include <fcntl.h>
#include <string.h>

enum { MOST_MAPPINGS = 1 << 17, CHUNK = 16 << 10, LINE_KEPT = 160 };

typedef struct mapping {
    int64_t low, high;
    oriel_mapping_t kind;
} mapping_t;

static mapping_t *mappings;
static int count;

static const char *read_hex(const char *text, int64_t *value)
{
    uint64_t bits = 0;
    for (; *text != '-' && *text != ' ' && *text != '\0'; text++)
        bits = bits << 4 | (uint64_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    *value = (int64_t)bits;
    return text + 1;
}

static bool is_device(const char *line)
{
    const char *path = strchr(line, '/');
    return path != NULL && strncmp(path, "/dev/", strlen("/dev/")) == 0 &&
           strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0 &&
           strncmp(path, "/dev/zero", strlen("/dev/zero")) != 0;
}

/* LOW-HIGH rwxp OFFSET DEVICE INODE PATH */
static void add_line(const char *line)
{
    mapping_t *mapping = &mappings[count];
    const char *rights = read_hex(read_hex(line, &mapping->low), &mapping->high);
    mapping->kind = rights[0] != 'r' || is_device(rights) ? ORIEL_MAPPING_SPECIAL
                    : rights[1] != 'w'                    ? ORIEL_MAPPING_READ_ONLY
                    : rights[2] != 'x'                    ? ORIEL_MAPPING_DATA
                                                          : ORIEL_MAPPING_DATA_AND_CODE;
    count += mapping->low >= 0 && count < MOST_MAPPINGS - 1;
}

void oriel_maps_read(void)
{
    static char chunk[CHUNK], line[LINE_KEPT];
    if (mappings == NULL)
        mappings = oriel_reserve(MOST_MAPPINGS * sizeof *mappings);
    count = 0;
    long file = ORIEL_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    size_t used = 0;
    for (long length; (length = ORIEL_SYSCALL(SYS_read, file, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; i < length; i++) {
            if (chunk[i] == '\n') {
                line[used] = '\0';
                add_line(line);
                used = 0;
            } else if (used < sizeof line - 1) {
                line[used++] = chunk[i];
            }
        }
    }
    ORIEL_SYSCALL(SYS_close, file);
}

oriel_mapping_t oriel_maps_find(int64_t address)
{
    int first = 0;
    for (int left = count; left > 1; left -= left / 2)
        first += mappings[first + left / 2].low <= address ? left / 2 : 0;
    return count > 0 && mappings[first].low <= address && address < mappings[first].high
               ? mappings[first].kind
               : ORIEL_MAPPING_NONE;
}
