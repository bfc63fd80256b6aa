// Random layouts, each with a model that lists the offset of every byte.
#ifndef ORIEL_UCX_TESTS_LAYOUTS_H
#define ORIEL_UCX_TESTS_LAYOUTS_H

#include <oriel/layout.h>

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

using Offsets = std::vector<int64_t>;

struct Model {
    const oriel_layout_t *layout;
    Offsets bytes;
};

inline void append(Offsets &to, const Offsets &from, int64_t base, int64_t copies, int64_t stride)
{
    for (int64_t copy = 0; copy < copies; copy++)
        for (int64_t byte : from)
            to.push_back(base + copy * stride + byte);
}

class Layouts
{
  public:
    explicit Layouts(uint64_t seed) : engine(seed) {}

    // The root has at most `most` blocks or copies, and other nodes a few. Bytes may overlap.
    Model make(int depth, int64_t most = 4)
    {
        oriel_layout_t node = {};
        Offsets bytes;
        node.kind = static_cast<oriel_layout_kind_t>(depth == 0 ? 0 : std::min(random(0, 3), 2L));
        node.offset = random(-20, 20);
        node.count = random(1, most);
        if (node.kind == ORIEL_LAYOUT_RUN) {
            append(bytes, {0}, node.offset, random(1, 12), 1);
        } else if (node.kind == ORIEL_LAYOUT_STRIDE) {
            Model child = make(depth - 1);
            node.child = child.layout;
            node.stride = random(0, 1) ? child.layout->size : random(-40, 40);
            append(bytes, child.bytes, node.offset, node.count, node.stride);
        } else {
            node.blocks = make_blocks(node, depth, bytes);
        }
        node.size = static_cast<int64_t>(bytes.size());
        node.low = *std::min_element(bytes.begin(), bytes.end());
        node.high = *std::max_element(bytes.begin(), bytes.end()) + 1;
        const int64_t extents[] = {node.size, random(-50, 50), node.high - node.low + random(0, 9)};
        node.extent = extents[random(0, 2)];
        if (node.kind == ORIEL_LAYOUT_LIST && random(0, 3) > 0)
            node.runs = tabulate(bytes, node.low);
        return {&nodes.emplace_back(node), bytes};
    }

    // From `low` to `high`, both included.
    int64_t random(int64_t low, int64_t high)
    {
        return std::uniform_int_distribution<int64_t>(low, high)(engine);
    }

  private:
    const oriel_block_t *make_blocks(const oriel_layout_t &node, int depth, Offsets &bytes)
    {
        const int64_t lengths[] = {0, 0, 0, 4, 8, 16, random(1, 70)};
        int64_t same = lengths[random(0, 6)], longest = random(0, 1) ? 3 : 70;
        std::vector<oriel_block_t> blocks;
        for (int64_t i = 0; i < node.count; i++) {
            bool has_child = same == 0 && longest == 3 && random(0, 1);
            Model child = has_child ? make(depth - 1) : Model{nullptr, {0}};
            oriel_block_t block = {random(-20, 20) * node.count,
                                   same > 0 ? same : random(1, longest), child.layout};
            append(bytes, child.bytes, node.offset + block.offset, block.length,
                   child.layout ? child.layout->extent : 1);
            blocks.push_back(block);
        }
        return lists.emplace_back(std::move(blocks)).data();
    }

    // A run ends at a gap, or once it is as long as the first, so that equal blocks stay equal.
    const oriel_runs_t *tabulate(const Offsets &bytes, int64_t low)
    {
        Offsets &offsets = arrays.emplace_back(), &totals = arrays.emplace_back();
        int64_t size = static_cast<int64_t>(bytes.size());
        for (int64_t i = 0; i < size; i++) {
            if (i == 0 || bytes[i] != bytes[i - 1] + 1 ||
                (totals.size() > 1 && totals[1] % 4 == 0 && i - totals.back() == totals[1])) {
                offsets.push_back(bytes[i] - low);
                totals.push_back(i);
            }
        }
        totals.push_back(size);
        oriel_runs_t runs = {static_cast<int64_t>(offsets.size()), totals[1], offsets.data(), {}};
        for (int64_t i = 0; i < runs.count; i++)
            if (totals[i + 1] - totals[i] != totals[1])
                runs.length = 0, runs.totals = totals.data();
        return &tables.emplace_back(runs);
    }

    std::mt19937_64 engine;
    std::deque<oriel_layout_t> nodes;
    std::deque<std::vector<oriel_block_t>> lists;
    std::deque<Offsets> arrays;
    std::deque<oriel_runs_t> tables;
};

#endif
