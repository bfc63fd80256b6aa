#include "support.h"

namespace
{

void vote(oriel_acc_locks_t &locks, int64_t offset, int64_t width, int times = ORIEL_ACC_LOCK_VOTES)
{
    for (int i = 0; i < times; i++)
        oriel_acc_lock_vote(oriel_acc_lock_of(&locks, offset), offset, width);
}

bool is_listed(oriel_acc_locks_t &locks, int64_t offset, int64_t width)
{
    return oriel_acc_lock_lists(oriel_acc_lock_of(&locks, offset), offset, width);
}

TEST(Words, AreListedOnlyForMostOfTheWaits)
{
    oriel_acc_locks_t locks{};
    for (int round = 0; round < 100; round++)
        for (int64_t offset = 0; offset < 64; offset += 8)
            vote(locks, offset, 8, 1);
    EXPECT_FALSE(oriel_acc_lock_has_words(oriel_acc_lock_of(&locks, 0)));
    for (int round = 0; round < 100; round++)
        vote(locks, 8, 8, 2), vote(locks, 64 + 8 * round, 8, 1);
    EXPECT_TRUE(is_listed(locks, 8, 8));
    EXPECT_EQ(oriel_acc_lock_of(&locks, 0)->word_count, 1);
}

TEST(Words, NeverOverlapOrOutgrowTheList)
{
    oriel_acc_locks_t locks{};
    vote(locks, 4, 4), vote(locks, 0, 8), vote(locks, 8, 8), vote(locks, 12, 4);
    EXPECT_TRUE(is_listed(locks, 4, 4) && is_listed(locks, 8, 8));
    EXPECT_FALSE(is_listed(locks, 0, 8) || is_listed(locks, 8, 4) || is_listed(locks, 12, 4));
    for (int64_t i = 2; i < 20; i++) {
        vote(locks, 8 * i, 8);
        EXPECT_EQ(is_listed(locks, 8 * i, 8), i < ORIEL_ACC_LOCK_WORDS) << i;
    }
}

// Small numbers in every type, so that no result depends on how a NaN or padding is treated.
std::vector<char> random_bytes(Random &random, size_t count, oriel_type_t type)
{
    constexpr int64_t pool_size = 8192;
    static std::vector<char> pools[2];
    bool is_integer = type <= ORIEL_TYPE_UINT64;
    std::vector<char> &pool = pools[is_integer];
    while (pool.size() < pool_size + count)
        pool.push_back(char(is_integer ? random(-2, 1) : random(0x3e, 0x40)));
    const char *start = &pool[random(0, pool_size)];
    return {start, start + count};
}

bool has_long_double(int type)
{
    return type == ORIEL_TYPE_LONG_DOUBLE || type == ORIEL_TYPE_LONG_DOUBLE_COMPLEX ||
           type == ORIEL_TYPE_LONG_DOUBLE_INT;
}

TEST(Words, ChangeNoResultWhereverTheyLie)
{
    constexpr int64_t room = 1024;
    Random random(1);
    for (int round = 0; round < 10000; round++) {
        auto type = oriel_type_t(random(0, ORIEL_TYPE_COUNT - 1));
        auto op = oriel_op_t(random(0, ORIEL_OP_COUNT - 1));
        bool is_copy = op >= ORIEL_OP_REPLACE;
        if (!is_copy && (oriel_kernels->reduce[type][op] == nullptr || has_long_double(type)))
            continue;
        oriel_acc_locks_t locks[2]{};
        for (int64_t i = random(1, 8), width; i > 0; i--)
            width = 4 * random(1, 2), vote(locks[1], 448 + width * random(0, 128 / width), width);
        int64_t length = oriel_type_sizes[type] * random(1, 3), rows = random(1, 3);
        int64_t stride = (length + random(0, 9)) * (random(0, 3) == 0 ? -1 : 1);
        oriel_vector_t target = {448 + (random(0, 1) == 0 ? 8 * random(0, 8) : random(0, 64)),
                                 length, rows, stride};
        std::vector<char> operand = random_bytes(random, room, type), results[2], windows[2];
        windows[0] = windows[1] = random_bytes(random, room, type);
        for (int i = 0; i < 2; i++) {
            results[i].resize(room);
            oriel_memory_t memory = {oriel_address(windows[i].data()), &locks[i]};
            oriel_vector_t origin = {oriel_address(operand.data()), length, rows, length};
            oriel_vector_t result = {oriel_address(results[i].data()), length, rows, length};
            bool is_single = length == oriel_type_sizes[type] && rows == 1;
            if (is_single && type <= ORIEL_TYPE_UINT64 && round % 4 == 0) {
                std::vector<char> expected(&windows[i][target.start], &windows[i][room - 1]);
                expected[0] = char(expected[0] ^ (round % 8));
                oriel_word_swap(memory, target.start, type, operand.data(), expected.data(),
                                results[i].data());
            } else if (i == 0 || rows > 1 ||
                       !oriel_word_accumulate(memory, target.start, length, op, type,
                                              operand.data(), results[i].data())) {
                oriel_apply_vector(memory, op, type, &target,
                                   op == ORIEL_OP_NO_OP ? nullptr : &origin, &result);
            }
        }
        ASSERT_TRUE(windows[0] == windows[1]) << "round " << round << ", type " << type;
        ASSERT_TRUE(type == ORIEL_TYPE_SHORT_INT || results[0] == results[1]) << "round " << round;
    }
}

// The first thread lists the cells one by one, while the others are at them.
TEST(WordConcurrency, CellsBecomeLockFreeAmongLongAndSingleUpdates)
{
    constexpr int64_t cells = ORIEL_ACC_LOCK_WORDS + 2, rounds = 20000;
    std::vector<double> window(cells), ones(cells, 1);
    oriel_acc_locks_t locks{};
    oriel_memory_t memory = {oriel_address(window.data()), &locks};
    in_threads(4, [&](int thread) {
        oriel_vector_t all = {0, 8 * cells, 1, 0}, origin = all;
        origin.start = oriel_address(ones.data());
        for (int64_t round = 0; round < rounds; round++) {
            if (thread == 0 && round % (rounds / cells) == 0) {
                oriel_acc_lock_t *lock = oriel_acc_lock_take(&locks, 0);
                vote(locks, 8 * (round / (rounds / cells) % cells), 8, 2 * ORIEL_ACC_LOCK_VOTES);
                oriel_acc_lock_release(lock);
            }
            if (thread < 2)
                oriel_apply_vector(memory, ORIEL_OP_SUM, ORIEL_TYPE_DOUBLE, &all, &origin, nullptr);
            for (int64_t cell = 0; thread >= 2 && cell < cells; cell++)
                oriel_word_accumulate(memory, 8 * cell, 8, ORIEL_OP_SUM, ORIEL_TYPE_DOUBLE,
                                      ones.data(), nullptr);
        }
    });
    EXPECT_EQ(oriel_acc_lock_of(&locks, 0)->word_count, ORIEL_ACC_LOCK_WORDS);
    EXPECT_EQ(window, std::vector<double>(cells, 4 * rounds));
}

} // namespace
