extern "C" {
#include "watch/decode.h"
}

#include <gtest/gtest.h>

namespace
{

enum { BASE = 0x10000, INDEX = 4 };

/* rax, r12 and r13 hold the base, and rcx and r14 the index. */
const uint64_t registers[16] = {BASE, INDEX, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, BASE, BASE, INDEX, 0};

oriel_operand_t decode(const char *code, int64_t fault)
{
    return oriel_decode(reinterpret_cast<const uint8_t *>(code), registers, fault);
}

/* The code is GNU as's. A width of 1 for more bytes is an instruction that is not known. */
const struct {
    const char *text, *code;
    int offset, bytes;
} instructions[] = {
    {"movb $1, 3(%rax)", "\xc6\x40\x03\x01", 3, 1},
    {"mov %cx, (%rax)", "\x66\x89\x08", 0, 2},
    {"mov -8(%rax,%rcx,4), %edx", "\x8b\x54\x88\xf8", 8, 4},
    {"add %r9, 0x100(%r12)", "\x4d\x01\x8c\x24\x00\x01\x00\x00", 256, 8},
    {"lock cmpxchg %rdx, (%r13)", "\xf0\x49\x0f\xb1\x55\x00", 0, 8},
    {"movslq 4(%rax), %rdx", "\x48\x63\x50\x04", 4, 4},
    {"movzwl (%rax,%r14,2), %edx", "\x42\x0f\xb7\x14\x70", 8, 2},
    {"cmpb $0, (%rax)", "\x80\x38\x00", 0, 1},
    {"imul (%rax), %rdx", "\x48\x0f\xaf\x10", 0, 8},
    {"fldl (%rax)", "\xdd\x00", 0, 8},
    {"fstpt (%rax)", "\xdb\x38", 0, 10},
    {"fildl (%rax)", "\xdb\x00", 0, 4},
    {"fnstcw (%rax)", "\xd9\x38", 0, 1},
    {"fiadds (%rax)", "\xde\x00", 0, 1},
    {"movss (%rax), %xmm1", "\xf3\x0f\x10\x08", 0, 4},
    {"addsd 8(%rax), %xmm9", "\xf2\x44\x0f\x58\x48\x08", 8, 8},
    {"movups %xmm1, (%rax)", "\x0f\x11\x08", 0, 16},
    {"movhpd (%rax), %xmm1", "\x66\x0f\x16\x08", 0, 8},
    {"movddup (%rax), %xmm1", "\xf2\x0f\x12\x08", 0, 8},
    {"cvtps2pd (%rax), %xmm1", "\x0f\x5a\x08", 0, 8},
    {"cvtsi2sdl (%rax), %xmm1", "\xf2\x0f\x2a\x08", 0, 4},
    {"comisd (%rax), %xmm1", "\x66\x0f\x2f\x08", 0, 8},
    {"movd (%rax), %xmm1", "\x66\x0f\x6e\x08", 0, 4},
    {"movq (%rax), %xmm1", "\xf3\x0f\x7e\x08", 0, 8},
    {"paddd (%rax), %xmm1", "\x66\x0f\xfe\x08", 0, 16},
    {"pmovsxdq (%rax), %xmm1", "\x66\x0f\x38\x25\x08", 0, 8},
    {"pinsrd $1, (%rax), %xmm1", "\x66\x0f\x3a\x22\x08\x01", 0, 4},
    {"vmovdqu (%rax), %ymm1", "\xc5\xfe\x6f\x08", 0, 32},
    {"vaddpd 32(%r12,%r14,8), %ymm1, %ymm2", "\xc4\x81\x75\x58\x54\xf4\x20", 64, 32},
    {"vfmadd231sd (%rax), %xmm1, %xmm2", "\xc4\xe2\xf1\xb9\x10", 0, 8},
    {"vfmadd213ps (%rax), %ymm1, %ymm2", "\xc4\xe2\x75\xa8\x10", 0, 32},
    {"vbroadcastsd (%rax), %ymm1", "\xc4\xe2\x7d\x19\x08", 0, 8},
    {"vextractf128 $1, %ymm1, (%rax)", "\xc4\xe3\x7d\x19\x08\x01", 0, 16},
    {"vmaskmovpd (%rax), %ymm1, %ymm2", "\xc4\xe2\x75\x2d\x10", 0, 1},
    {"vgatherdpd %ymm3, (%rax,%xmm1,8), %ymm2", "\xc4\xe2\xe5\x92\x14\xc8", 0, 1},
    {"vmovupd 128(%rax), %zmm1", "\x62\xf1\xfd\x48\x10\x48\x02", 128, 64},
    {"vmovdqu64 -32(%rax), %ymm17", "\x62\xe1\xfe\x28\x6f\x48\xff", -32, 32},
    {"vmulpd 16(%rax){1to8}, %zmm1, %zmm2", "\x62\xf1\xf5\x58\x59\x50\x02", 16, 8},
    {"vmovdqu8 (%rax), %zmm1{%k1}", "\x62\xf1\x7f\x49\x6f\x08", 0, 1},
    {"vmovsd 8(%rax), %xmm17", "\x62\xe1\xff\x08\x10\x48\x01", 8, 8},
};

TEST(Decode, GivesTheBytesOfAnAccessWhicheverOfThemFaults)
{
    for (const auto &each : instructions) {
        for (int fault : {0, each.bytes - 1}) {
            oriel_operand_t operand = decode(each.code, BASE + each.offset + fault);
            EXPECT_EQ(operand.address, BASE + each.offset) << each.text;
            EXPECT_EQ(operand.bytes, each.bytes) << each.text;
        }
    }
}

TEST(Decode, GivesOneByteIfTheFaultIsNotOnTheOperand)
{
    EXPECT_EQ(decode("\xff\x30" /* push (%rax) */, 2 * BASE).bytes, 1);
    EXPECT_EQ(decode("\x55\x90" /* push %rbp */, BASE).bytes, 1);
}

TEST(Decode, TrustsAFaultWithinAPageIfItCannotAddUpTheAddress)
{
    const char *load_of_a_global = "\x48\x8b\x05\x10\x20\x30\x00";
    EXPECT_EQ(decode(load_of_a_global, BASE + 8).bytes, 8);
    EXPECT_EQ(decode(load_of_a_global, BASE).bytes, 1);
}

TEST(Decode, TakesAMemoryFenceForNoAccess)
{
    EXPECT_EQ(decode("\xf0\x48\x83\x0c\x24\x00" /* lock orq $0, (%rsp) */, BASE).bytes, 0);
    EXPECT_EQ(decode("\xf0\x83\x44\x24\xc0\x00" /* lock addl $0, -64(%rsp) */, BASE).bytes, 0);
    EXPECT_GT(decode("\xf0\x48\x83\x0c\x24\x01" /* lock orq $1, (%rsp) */, BASE).bytes, 0);
}

TEST(Decode, KnowsRepeatedMovesAndStores)
{
    oriel_operand_t move = decode("\xf3\xa4", BASE), store = decode("\xf3\x48\xab", BASE);
    EXPECT_EQ(std::tuple(move.repeat, move.bytes, move.code_bytes),
              std::tuple(ORIEL_REPEAT_MOVE, 1, 2));
    EXPECT_EQ(std::tuple(store.repeat, store.bytes, store.code_bytes),
              std::tuple(ORIEL_REPEAT_STORE, 8, 3));
}

} // namespace
