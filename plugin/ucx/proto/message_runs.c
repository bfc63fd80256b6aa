#include "proto/message_runs.h"

typedef uint32_t narrow_t __attribute__((aligned(1), may_alias));
typedef uint64_t wide_t __attribute__((aligned(1), may_alias));

static oriel_record_runs_t header_of(const oriel_piece_t *piece, int64_t count)
{
    return (oriel_record_runs_t){(uint16_t)count,
                                 piece->width <= UINT32_MAX ? sizeof(narrow_t) : sizeof(wide_t),
                                 (uint32_t)piece->runs.length};
}

/* Where the lengths begin, if there are any. */
static int64_t end_of_offsets(oriel_record_runs_t header)
{
    return (int64_t)sizeof header +
           oriel_round_up((int64_t)header.count * header.offset_size, ORIEL_WIRE_UNIT);
}

static int64_t size_of(oriel_record_runs_t header)
{
    int64_t lengths = header.length > 0 ? 0 : header.count * (int64_t)sizeof(narrow_t);
    return end_of_offsets(header) + oriel_round_up(lengths, ORIEL_WIRE_UNIT);
}

int64_t oriel_runs_wire_size(const oriel_piece_t *piece, int64_t count)
{
    return size_of(header_of(piece, count));
}

void oriel_runs_write(const oriel_piece_t *piece, char *to)
{
    const oriel_runs_t runs = piece->runs;
    oriel_record_runs_t header = header_of(piece, runs.count);
    /* Either array may end in padding. */
    memset(to + end_of_offsets(header) - ORIEL_WIRE_UNIT, 0, ORIEL_WIRE_UNIT);
    memset(to + size_of(header) - ORIEL_WIRE_UNIT, 0, ORIEL_WIRE_UNIT);
    narrow_t *offsets = mempcpy(to, &header, sizeof header);
    narrow_t *lengths = (narrow_t *)(to + end_of_offsets(header));
    if (header.offset_size == sizeof(wide_t))
        memcpy(offsets, runs.offsets, (size_t)runs.count * sizeof(wide_t));
    else
        for (int64_t i = 0; i < runs.count; i++)
            offsets[i] = (uint32_t)runs.offsets[i];
    for (int64_t i = 0; runs.length == 0 && i < runs.count; i++)
        lengths[i] = (uint32_t)(runs.totals[i + 1] - runs.totals[i]);
}

/* Returns the greatest. */
static uint64_t read_offsets(const char *from, oriel_record_runs_t header, int64_t *restrict to)
{
    uint32_t narrow_max = 0;
    uint64_t wide_max = 0;
    for (int i = 0; header.offset_size == sizeof(narrow_t) && i < header.count; i++) {
        uint32_t offset = ((const narrow_t *)from)[i];
        narrow_max = offset > narrow_max ? offset : narrow_max;
        to[i] = offset;
    }
    for (int i = 0; header.offset_size == sizeof(wide_t) && i < header.count; i++) {
        uint64_t offset = ((const wide_t *)from)[i];
        wide_max = offset > wide_max ? offset : wide_max;
        to[i] = (int64_t)offset;
    }
    return narrow_max | wide_max;
}

/* Returns where the runs end, or 0 if one is not a whole, positive number of elements. */
static int64_t read_lengths(const narrow_t *from, int count, uint32_t element,
                            oriel_runs_room_t *room)
{
    /* Nearly every element's size is a power of two, which needs no division. */
    uint32_t mask = (element & (element - 1)) == 0 ? element - 1 : 0;
    int64_t total = 0, width = 0;
    room->totals[0] = 0;
    for (int i = 0; i < count; i++) {
        uint32_t length = from[i];
        if (length == 0 || (mask == element - 1 ? length & mask : length % element) != 0)
            return 0;
        room->totals[i + 1] = total += length;
        width = oriel_max(width, room->offsets[i] + length);
    }
    return width;
}

int64_t oriel_runs_read(const char *from, int64_t available, int64_t element,
                        oriel_runs_room_t *room, oriel_piece_t *piece)
{
    oriel_record_runs_t header;
    if (available < (int64_t)sizeof header)
        return 0;
    memcpy(&header, from, sizeof header);
    if (header.count == 0 || header.count > ORIEL_RECORD_RUNS_MAX ||
        (header.offset_size != sizeof(narrow_t) && header.offset_size != sizeof(wide_t)) ||
        size_of(header) > available || header.length % element != 0)
        return 0;
    uint64_t last = read_offsets(from + sizeof header, header, room->offsets);
    if (last > INT64_MAX - UINT32_MAX)
        return 0;
    piece->runs = (oriel_runs_t){header.count, header.length, room->offsets, room->totals};
    piece->width = header.length > 0
                       ? (int64_t)last + header.length
                       : read_lengths((const narrow_t *)(from + end_of_offsets(header)),
                                      header.count, (uint32_t)element, room);
    bool adds_up =
        piece->width > 0 && oriel_runs_before(&piece->runs, header.count) == piece->vector.length;
    return adds_up ? size_of(header) : 0;
}
