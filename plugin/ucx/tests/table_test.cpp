#include "support.h"

#include <map>

namespace
{

TEST(Table, AgreesWithTheStandardLibrary)
{
    Random random(5);
    oriel_table_t map = {};
    std::map<uint64_t, void *> model;
    for (int step = 1; step < 50000; step++) {
        uint64_t key = random(0, 300) * 4096;
        ASSERT_EQ(oriel_table_get(&map, key), model[key]);
        if (random(0, 1))
            oriel_table_put(&map, key, model[key] = oriel_pointer(step));
        else
            ASSERT_EQ(oriel_table_take(&map, key), std::exchange(model[key], nullptr));
    }
    oriel_table_clear(&map, nullptr);
}

} // namespace
