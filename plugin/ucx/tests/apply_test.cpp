#include "support.h"

#include <complex>
#include <numeric>

namespace
{

std::vector<const oriel_kernels_t *> tables()
{
    oriel_kernels_select();
    return {&oriel_kernels_baseline, oriel_kernels};
}

template <class T> T integer_result(int op, T a, T b)
{
    using Wide = unsigned __int128;
    const T results[] = {T(Wide(a) + Wide(b)),
                         T(Wide(a) * Wide(b)),
                         std::max(a, b),
                         std::min(a, b),
                         T(a && b),
                         T(a || b),
                         T(!a != !b),
                         T(a & b),
                         T(a | b),
                         T(a ^ b)};
    return results[op];
}

template <class T> T real_result(int op, T a, T b)
{
    const T results[] = {a + b, a * b, a < b ? b : a, a < b ? a : b};
    return results[op];
}

// Runs each operation in [first, last] on rows of every short length, at odd addresses.
template <class T, class Draw, class Fold>
void check(oriel_type_t type, int first, int last, Draw draw, Fold fold)
{
    const int64_t size = oriel_type_sizes[type], rows = 3;
    Random random(type);
    for (const oriel_kernels_t *table : tables()) {
        for (int op = 0; op < ORIEL_OP_REPLACE; op++) {
            SCOPED_TRACE(testing::Message() << table->name << " type " << type << " op " << op);
            ASSERT_EQ(table->reduce[type][op] != nullptr, op >= first && op <= last);
            for (int64_t count = 1; op >= first && op <= last && count < 300;
                 count += count / 4 + 1) {
                int64_t length = count * size, stride = length + 5;
                std::vector<char> to(rows * stride + 1, 'g'), from(rows * length + 3);
                std::vector<T> wanted;
                for (int64_t i = 0; i < rows * count; i++) {
                    T a = draw(random), b = draw(random);
                    memcpy(&to[1 + i / count * stride + i % count * size], &a, size);
                    memcpy(&from[3 + i * size], &b, size);
                    wanted.push_back(fold(op, a, b));
                }
                table->reduce[type][op](&to[1], stride, &from[3], length, length, rows);
                for (int64_t i = 0; i < rows * count; i++) {
                    T got{};
                    memcpy(static_cast<void *>(&got),
                           &to[1 + i / count * stride + i % count * size], size);
                    ASSERT_TRUE(got == wanted[i]) << "element " << i << " of 3 x " << count;
                    ASSERT_EQ(to[1 + i / count * stride + length], 'g');
                }
            }
        }
    }
}

template <class T> void check_integer(oriel_type_t type)
{
    auto draw = [](Random &random) { return T(random(0, 3) ? random(INT64_MIN, INT64_MAX) : 0); };
    check<T>(type, ORIEL_OP_SUM, ORIEL_OP_BXOR, draw, integer_result<T>);
}

template <class T> void check_real(oriel_type_t type, oriel_type_t complex_type)
{
    using C = std::complex<T>;
    auto draw = [](Random &random) { return T(random(-99, 99)) / 4; };
    check<T>(type, ORIEL_OP_SUM, ORIEL_OP_MIN, draw, real_result<T>);
    check<C>(
        complex_type, ORIEL_OP_SUM, ORIEL_OP_PROD,
        [&](Random &random) {
            return C{draw(random), draw(random)};
        },
        [](int op, C a, C b) { return op == ORIEL_OP_SUM ? a + b : a * b; });
}

template <class V, class I> struct Pair {
    V value;
    I index;
    bool operator==(const Pair &other) const
    {
        return value == other.value && index == other.index;
    }
};

template <class V, class I = int> void check_pair(oriel_type_t type)
{
    using P = Pair<V, I>;
    check<P>(
        type, ORIEL_OP_MAXLOC, ORIEL_OP_MINLOC,
        [](Random &random) {
            return P{V(random(-2, 2)), I(random(-99999, 99999))};
        },
        [](int op, P a, P b) {
            if (a.value == b.value)
                return P{a.value, std::min(a.index, b.index)};
            return (a.value > b.value) == (op == ORIEL_OP_MAXLOC) ? a : b;
        });
}

// The runs have one length or several, and some overlap.
TEST(Reductions, ScatteringIsReducingRunByRun)
{
    Random random(1);
    for (const oriel_kernels_t *table : tables()) {
        for (int pair = 0; pair < ORIEL_TYPE_COUNT * ORIEL_OP_COUNT; pair++) {
            int type = pair / ORIEL_OP_COUNT, op = pair % ORIEL_OP_COUNT;
            ASSERT_EQ(table->scatter[type][op] != nullptr, table->reduce[type][op] != nullptr);
            for (int64_t same = 0; same < 7 && table->reduce[type][op] != nullptr; same++) {
                // These bytes make ordinary numbers of every type.
                std::vector<char> got(6000), from(6000);
                for (size_t i = 0; i < got.size(); i++)
                    got[i] = char(i % 16 == 7 ? 0xc0 : random(0x3f, 0x40)),
                    from[i] = got[i] ^ (i % 4 == 0);
                std::vector<char> wanted = got;
                int64_t size = oriel_type_sizes[type], offsets[20], totals[21] = {0};
                for (int i = 0; i < 20; i++) {
                    int64_t length = size * (same > 0 ? same : random(1, 7));
                    offsets[i] = size * random(0, 150), totals[i + 1] = totals[i] + length;
                    table->reduce[type][op](&wanted[offsets[i]], 0, &from[totals[i]], 0, length, 1);
                }
                oriel_runs_t runs = {20, same * size, offsets, totals};
                table->scatter[type][op](got.data(), &runs, from.data());
                ASSERT_TRUE(got == wanted) << table->name << " type " << type << " op " << op;
            }
        }
    }
}

TEST(Reductions, IntegersWrapAndKeepTheirSign)
{
    check_integer<int8_t>(ORIEL_TYPE_INT8);
    check_integer<int16_t>(ORIEL_TYPE_INT16);
    check_integer<int32_t>(ORIEL_TYPE_INT32);
    check_integer<int64_t>(ORIEL_TYPE_INT64);
    check_integer<__int128>(ORIEL_TYPE_INT128);
    check_integer<uint8_t>(ORIEL_TYPE_UINT8);
    check_integer<uint16_t>(ORIEL_TYPE_UINT16);
    check_integer<uint32_t>(ORIEL_TYPE_UINT32);
    check_integer<uint64_t>(ORIEL_TYPE_UINT64);
}

TEST(Reductions, RealAndComplexNumbers)
{
    check_real<float>(ORIEL_TYPE_FLOAT, ORIEL_TYPE_FLOAT_COMPLEX);
    check_real<double>(ORIEL_TYPE_DOUBLE, ORIEL_TYPE_DOUBLE_COMPLEX);
    check_real<long double>(ORIEL_TYPE_LONG_DOUBLE, ORIEL_TYPE_LONG_DOUBLE_COMPLEX);
#if defined(__x86_64__)
    check_real<__float128>(ORIEL_TYPE_FLOAT128, ORIEL_TYPE_FLOAT128_COMPLEX);
#endif
}

TEST(Reductions, PairsKeepTheLowerIndexOfATie)
{
    check_pair<short>(ORIEL_TYPE_SHORT_INT);
    check_pair<int>(ORIEL_TYPE_INT_INT);
    check_pair<long>(ORIEL_TYPE_LONG_INT);
    check_pair<float>(ORIEL_TYPE_FLOAT_INT);
    check_pair<double>(ORIEL_TYPE_DOUBLE_INT);
    check_pair<long double>(ORIEL_TYPE_LONG_DOUBLE_INT);
    check_pair<float, float>(ORIEL_TYPE_FLOAT_FLOAT);
    check_pair<double, double>(ORIEL_TYPE_DOUBLE_DOUBLE);
}

TEST(Reductions, ReplacingAShortPairSparesItsPadding)
{
    char to[] = "aaPPaaaa";
    oriel_kernels->reduce[ORIEL_TYPE_SHORT_INT][ORIEL_OP_REPLACE](to, 0, "bbbbbbbb", 0, 8, 1);
    EXPECT_STREQ(to, "bbPPbbbb");
}

TEST(Copies, MoveExactlyTheirRowsAtAnyRelativeAlignment)
{
    Random random(1);
    std::vector<char> before(1 << 16);
    for (char &byte : before)
        byte = static_cast<char>(random(0, 255));
    for (const oriel_kernels_t *table : tables()) {
        for (int round = 0; round < 4000; round++) {
            oriel_kernels_avoid_aliasing = round < 2000;
            int64_t length = round % 2 ? random(1, 80) : random(1, 9000), rows = random(1, 3);
            int64_t from = random(0, 99), to = from + 32768 + random(-40, 600);
            int64_t from_stride = length + random(0, 9), to_stride = length + random(0, 9);
            std::vector<char> got = before, wanted = before;
            for (int64_t row = 0; row < rows; row++)
                memcpy(&wanted[to + row * to_stride], &before[from + row * from_stride], length);
            table->copy(&got[to], to_stride, &got[from], from_stride, length, rows);
            ASSERT_TRUE(got == wanted) << table->name << " round " << round;
        }
    }
}

TEST(Stripes, SpreadPartsThatLieAPowerOfTwoApart)
{
    oriel_acc_locks_t acc_locks{};
    for (int64_t part = ORIEL_ACC_LOCK_BLOCK; part <= INT64_C(1) << 30; part *= 2)
        EXPECT_NE(oriel_acc_lock_of(&acc_locks, 0), oriel_acc_lock_of(&acc_locks, part)) << part;
}

TEST(Pieces, FetchingShortPairsSparesThePaddingOfTheResult)
{
    char window[] = "aaWWaaaa--------bbWWbbbb", result[] = "..PP......PP....";
    const int64_t offsets[] = {16, 0};
    oriel_piece_t piece = {{0, 16, 1, 0}, {2, 8, offsets, nullptr}, 24};
    oriel_acc_locks_t acc_locks{};
    oriel_apply_piece({oriel_address(window), &acc_locks}, ORIEL_OP_NO_OP, ORIEL_TYPE_SHORT_INT,
                      &piece, nullptr, result);
    EXPECT_STREQ(result, "bbPPbbbbaaPPaaaa");
}

// Two threads scatter in opposite orders, one over few runs and one over many, while a third
// updates single cells. In the second half one of those is a lock-free word.
TEST(ApplyConcurrency, ScatteredAndSingleUpdatesLoseNothing)
{
    constexpr int64_t cells = 64, apart = ORIEL_ACC_LOCK_BLOCK / 2, rounds = 20000, few = 4;
    std::vector<int64_t> window(cells * apart / 8), ones(cells, 1), offsets[2];
    for (int64_t i = 0; i < cells; i++) {
        offsets[0].push_back((cells - 1 - i) * apart);
        offsets[1].push_back(i * apart);
    }
    oriel_acc_locks_t acc_locks{};
    oriel_memory_t memory = {oriel_address(window.data()), &acc_locks};
    auto update = [&](int thread) {
        int64_t count = thread == 0 ? cells : few;
        oriel_piece_t piece = {
            {0, 8 * count, 1, 0}, {count, 8, offsets[thread % 2].data(), nullptr}, cells * apart};
        oriel_access_t one = {};
        one.origin.address = ones.data(), one.type = ORIEL_TYPE_INT64, one.op = ORIEL_OP_SUM;
        one.bytes = 8;
        for (int round = 0; round < rounds; round++) {
            if (thread < 2)
                oriel_apply_piece(memory, ORIEL_OP_SUM, ORIEL_TYPE_INT64, &piece,
                                  reinterpret_cast<char *>(ones.data()), nullptr);
            else
                oriel_apply(memory, round % few * apart, ORIEL_ACTION_ACCUMULATE, &one);
        }
    };
    in_threads(3, update);
    oriel_acc_lock_t *lock = oriel_acc_lock_of(&acc_locks, apart);
    for (int vote = 0; vote < 2 * ORIEL_ACC_LOCK_VOTES; vote++)
        oriel_acc_lock_vote(lock, apart, 8);
    ASSERT_TRUE(oriel_acc_lock_lists(lock, apart, 8));
    in_threads(3, update);
    for (int64_t i = 0; i < cells; i++)
        EXPECT_EQ(window[i * apart / 8], 2 * (i < few ? 2 * rounds + rounds / few : rounds)) << i;
}

// The cells start 4 bytes in, so one of them straddles each block's edge.
TEST(ApplyConcurrency, LongStridedAndSingleUpdatesLoseNothing)
{
    constexpr int64_t cells = 3 * ORIEL_ACC_LOCK_BLOCK / 8, rounds = 60, skew = 4;
    std::vector<char> window(skew + 8 * cells);
    std::vector<int64_t> ones(cells, 1);
    oriel_acc_locks_t acc_locks{};
    oriel_memory_t memory = {oriel_address(window.data()), &acc_locks};
    in_threads(4, [&](int thread) {
        const oriel_vector_t shapes[] = {{skew, 8 * cells, 1, 0},
                                         {skew, 24, cells / 3, 24},
                                         {skew + 8 * (cells - 1), 8, cells, -8}};
        oriel_access_t one = {};
        one.origin.address = ones.data(), one.type = ORIEL_TYPE_INT64, one.op = ORIEL_OP_SUM;
        one.bytes = 8;
        for (int round = 0; round < rounds; round++) {
            if (thread < 3) {
                oriel_vector_t origin = shapes[thread];
                origin.start = oriel_address(ones.data()), origin.stride = origin.length;
                oriel_apply_vector(memory, ORIEL_OP_SUM, ORIEL_TYPE_INT64, &shapes[thread], &origin,
                                   nullptr);
            }
            for (int64_t at = skew; thread == 3 && at < skew + 8 * cells; at += 8)
                EXPECT_TRUE(oriel_apply_word(memory, at, ORIEL_ACTION_ACCUMULATE, &one));
        }
    });
    memcpy(ones.data(), &window[skew], 8 * cells);
    EXPECT_EQ(ones, std::vector<int64_t>(cells, 4 * rounds));
}

} // namespace
