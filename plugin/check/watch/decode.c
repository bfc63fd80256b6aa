#include "watch/decode.h"

#include <string.h>

enum { PAGE = 4096 };

/* The prefix that selects among an opcode's forms, numbered as VEX does. */
enum { PLAIN, PREFIX_66, PREFIX_F3, PREFIX_F2 };

typedef struct instruction {
    const uint8_t *next;
    int map; /* 0 for one-byte opcodes; then 0F, 0F38 and 0F3A */
    int opcode, prefix;
    int vector;                /* the bytes of a whole vector */
    int high_index, high_base; /* 0 or 8 */
    bool is_wide, is_short, is_vex, is_evex, is_broadcast, is_masked;
    bool has_odd_address; /* in a segment, or of 32 bits */
} instruction_t;

static void read_prefixes(instruction_t *in)
{
    for (;; in->next++) {
        int byte = *in->next;
        if (byte == 0x66) {
            in->is_short = true;
            in->prefix = in->prefix == PLAIN ? PREFIX_66 : in->prefix;
        } else if (byte == 0xf2 || byte == 0xf3) {
            in->prefix = byte == 0xf2 ? PREFIX_F2 : PREFIX_F3;
        } else if (byte == 0x64 || byte == 0x65 || byte == 0x67) {
            in->has_odd_address = true;
        } else if (byte >> 4 == 4) {
            in->is_wide = byte & 8;
            in->high_index = byte << 2 & 8;
            in->high_base = byte << 3 & 8;
        } else if (byte != 0xf0 && (byte & 0xe7) != 0x26) {
            return;
        }
    }
}

static void read_opcode(instruction_t *in)
{
    const uint8_t *bytes = in->next;
    in->is_evex = bytes[0] == 0x62;
    in->is_vex = in->is_evex || bytes[0] == 0xc4 || bytes[0] == 0xc5;
    if (bytes[0] == 0xc5) {
        in->map = 1;
        in->prefix = bytes[1] & 3;
        in->vector <<= bytes[1] >> 2 & 1;
        in->next += 2;
    } else if (in->is_vex) {
        in->map = bytes[1] & 0xf;
        in->high_index = ~bytes[1] >> 3 & 8;
        in->high_base = ~bytes[1] >> 2 & 8;
        in->is_wide = bytes[2] & 0x80;
        in->prefix = bytes[2] & 3;
        in->vector <<= in->is_evex ? bytes[3] >> 5 & 3 : bytes[2] >> 2 & 1;
        in->is_broadcast = in->is_evex && (bytes[3] & 0x10);
        in->is_masked = in->is_evex && (bytes[3] & 7);
        in->next += 3 + in->is_evex;
    } else if (bytes[0] == 0x0f) {
        in->map = bytes[1] == 0x38 ? 2 : bytes[1] == 0x3a ? 3 : 1;
        in->next += 1 + (in->map > 1);
    }
    in->opcode = *in->next++;
}

static bool within(int opcode, int first, int last)
{
    return opcode >= first && opcode <= last;
}

static int integer_bytes(const instruction_t *in)
{
    return in->is_wide ? 8 : in->is_short ? 2 : 4;
}

/* Many opcodes come in pairs, of which the first works on a byte. */
static int paired_bytes(const instruction_t *in)
{
    return in->opcode & 1 ? integer_bytes(in) : 1;
}

static int word_bytes(const instruction_t *in)
{
    return in->is_wide ? 8 : 4;
}

/* The functions for the four maps give 0 for an opcode that they do not know. */
static int one_byte_map(const instruction_t *in)
{
    int op = in->opcode;
    if ((op < 0x40 && (op & 7) < 4) || within(op, 0x80, 0x8b) || within(op, 0xc0, 0xc1) ||
        within(op, 0xc6, 0xc7) || within(op, 0xd0, 0xd3) || within(op, 0xf6, 0xf7) || op >= 0xfe ||
        op == 0x69 || op == 0x6b)
        return paired_bytes(in);
    if (!within(op, 0xd8, 0xdd))
        return op == 0x63 ? 4 : 0;
    int form = *in->next >> 3 & 7; /* x87 */
    if (op == 0xdb && (form == 5 || form == 7))
        return 10;
    return (op & 1) == 0 || form < 4 ? (op < 0xdc ? 4 : 8) : 0;
}

static int integer_map_0f(const instruction_t *in)
{
    int op = in->opcode;
    if (within(op, 0x40, 0x4f) || op == 0xaf || op == 0xb8 || within(op, 0xbc, 0xbd) || op == 0xc3)
        return integer_bytes(in);
    if (within(op, 0xb0, 0xb1) || within(op, 0xc0, 0xc1))
        return paired_bytes(in);
    return op == 0xb7 || op == 0xbf ? 2 : 0;
}

static bool is_packed_integer(int op)
{
    return within(op, 0x60, 0x6d) || within(op, 0x74, 0x76) || within(op, 0xd4, 0xd5) ||
           within(op, 0xd8, 0xe0) || within(op, 0xe3, 0xe5) || within(op, 0xe7, 0xef) ||
           within(op, 0xf4, 0xf6) || within(op, 0xf8, 0xfe);
}

static int map_0f(const instruction_t *in)
{
    int op = in->opcode, prefix = in->prefix, whole = in->vector;
    int floats = prefix == PREFIX_F3 ? 4 : prefix == PREFIX_F2 ? 8 : whole;
    if ((op == 0x5a && prefix == PLAIN) || (op == 0xe6 && prefix == PREFIX_F3))
        return whole / 2;
    if (within(op, 0x14, 0x15) || within(op, 0x28, 0x29) || op == 0x5b || op == 0xc6)
        return whole;
    if (within(op, 0x10, 0x11) || within(op, 0x51, 0x5f) || op == 0x2b || op == 0xc2)
        return floats;
    if (within(op, 0x12, 0x17))
        return prefix == PREFIX_F3 || whole > 16 ? whole : 8;
    if (within(op, 0x2e, 0x2f))
        return prefix == PREFIX_66 ? 8 : 4;
    if (prefix >= PREFIX_F3 && (op == 0x2a || within(op, 0x2c, 0x2d)))
        return op == 0x2a ? word_bytes(in) : floats;
    if (op == 0xd6 || (op == 0x7e && prefix == PREFIX_F3))
        return 8;
    if (op == 0x6e || op == 0x7e)
        return word_bytes(in);
    if (prefix != PLAIN && (op == 0x6f || op == 0x70 || op == 0x7f || op == 0xf0))
        return whole;
    if (prefix == PREFIX_66 && is_packed_integer(op))
        return whole;
    return in->is_vex ? 0 : integer_map_0f(in);
}

static int map_0f38(const instruction_t *in)
{
    static const int widenings[] = {2, 4, 8, 2, 4, 2};
    int op = in->opcode, low = op & 0xf;
    if (in->prefix != PREFIX_66)
        return 0;
    if (within(op & ~0x40, 0x18, 0x1a)) /* broadcasts */
        return 4 << (low - 8);
    if (within(op & ~0x10, 0x20, 0x25))
        return in->vector / widenings[low];
    if (within(op, 0x96, 0xbf) && low >= 6) /* fused multiply-adds */
        return low > 8 && (low & 1) ? word_bytes(in) : in->vector;
    return op <= 0x0b || within(op, 0x28, 0x2b) || within(op, 0x36, 0x40) ? in->vector : 0;
}

static int map_0f3a(const instruction_t *in)
{
    int op = in->opcode;
    if (in->prefix != PREFIX_66)
        return 0;
    if (within(op & ~0x20, 0x18, 0x19)) /* inserts and extracts */
        return 16;
    if (op == 0x16 || op == 0x22)
        return word_bytes(in);
    if (op == 0x17 || op == 0x21)
        return 4;
    return op <= 0x06 || within(op, 0x0c, 0x0f) ? in->vector : 0;
}

static int operand_bytes(const instruction_t *in)
{
    static int (*const maps[])(const instruction_t *) = {one_byte_map, map_0f, map_0f38, map_0f3a};
    if (in->is_masked || in->map > 3 || (in->is_vex && in->map == 0))
        return 0;
    int bytes = maps[in->map](in);
    return in->is_broadcast && bytes > 0 ? word_bytes(in) : bytes;
}

/* False if it is not a sum of registers and a displacement. */
static bool find_address(const instruction_t *in, int bytes, const uint64_t *registers,
                         uint64_t *address)
{
    const uint8_t *next = in->next;
    int mode = *next >> 6, base = *next++ & 7;
    bool has_index = base == 4;
    *address = 0;
    if (has_index) {
        int index = (*next >> 3 & 7) | in->high_index;
        *address = index != 4 ? registers[index] << (*next >> 6) : 0;
        base = *next++ & 7;
    }
    bool has_base = mode != 0 || base != 5;
    if (has_base)
        *address += registers[base | in->high_base];
    if (mode == 1) {
        *address += (uint64_t)((int8_t)*next * (in->is_evex ? bytes : 1));
    } else if (mode == 2 || !has_base) {
        int32_t displacement;
        memcpy(&displacement, next, sizeof displacement);
        *address += (uint64_t)displacement;
    }
    return !in->has_odd_address && (has_base || has_index);
}

/* `lock or $0` or `lock add $0`, on the stack. */
static bool is_fence(const instruction_t *in)
{
    int mode = in->next[0] >> 6;
    return in->map == 0 && in->opcode == 0x83 && (in->next[0] & 0x37) == 4 && mode < 2 &&
           in->next[1] == 0x24 && in->next[2 + mode] == 0;
}

static bool is_shuffle(const instruction_t *in)
{
    int op = in->opcode;
    if (in->map == 1)
        return within(op, 0x12, 0x16) || within(op, 0x60, 0x63) || within(op, 0x67, 0x6d) ||
               op == 0x70 || op == 0xc6;
    if (in->map == 2)
        return op == 0 || within(op, 0x0c, 0x0d) || op == 0x16 || op == 0x2b || op == 0x36 ||
               within(op, 0x75, 0x77) || within(op, 0x7d, 0x7f) || op == 0x8d;
    return in->map == 3 &&
           (op <= 0x06 || within(op, 0x0c, 0x0f) || op == 0x23 || op == 0x43 || op == 0x46);
}

/* It tries every byte as the start of an opcode. */
bool oriel_decode_may_shuffle(const uint8_t *code, int bytes)
{
    enum { LONGEST_OPCODE = 5 };
    for (int at = 0; at + LONGEST_OPCODE <= bytes; at++) {
        instruction_t in = {.next = code + at};
        read_opcode(&in);
        if (is_shuffle(&in))
            return true;
    }
    return false;
}

oriel_operand_t oriel_decode(const uint8_t *code, const uint64_t registers[16], int64_t fault)
{
    instruction_t in = {.next = code, .vector = 16};
    oriel_operand_t one_byte = {.address = fault, .bytes = 1};
    read_prefixes(&in);
    read_opcode(&in);
    bool moves = within(in.opcode, 0xa4, 0xa5);
    if (in.map == 0 && in.prefix == PREFIX_F3 && !in.has_odd_address &&
        (moves || within(in.opcode, 0xaa, 0xab)))
        return (oriel_operand_t){fault, paired_bytes(&in),
                                 moves ? ORIEL_REPEAT_MOVE : ORIEL_REPEAT_STORE,
                                 (int)(in.next - code)};
    if (is_fence(&in))
        return (oriel_operand_t){.address = fault};
    int bytes = operand_bytes(&in);
    uint64_t address;
    if (bytes == 0 || *in.next >> 6 == 3)
        return one_byte;
    /* An access that has begun on an open page faults at the start of the next. */
    if (!find_address(&in, bytes, registers, &address))
        return fault % PAGE != 0 ? (oriel_operand_t){.address = fault, .bytes = bytes} : one_byte;
    /* A push or a call may have faulted on the stack instead. */
    return (uint64_t)fault - address < (uint64_t)bytes
               ? (oriel_operand_t){.address = (int64_t)address, .bytes = bytes}
               : one_byte;
}
