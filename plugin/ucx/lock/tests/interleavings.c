/* Runs the lock protocol's own code under a seeded scheduler, with up to four ranks on as many
 * nodes. Each node's leader is a thread that takes messages late, and polls only when it has said
 * so. */
#include "base/config.h"
#include "lock/acquire.h"
#include "lock/global_switch.h"
#include "lock/target_lock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 4, TARGETS = 2, MESSAGES = 1024, ALL = -1, LONGEST_STAY = 150 };

typedef struct message {
    int from;
    oriel_switch_op_t op;
    int64_t value;
} message_t;

typedef struct node {
    oriel_switch_tree_t tree;
    oriel_node_lock_t shared;
    message_t inbox[MESSAGES];
    unsigned sent, received;
    bool must_join;
} node_t;

typedef struct rank {
    oriel_locker_t locker;
    node_t *node;
    int target; /* that it is asking for */
    oriel_lock_waiter_t waiter;
    oriel_hold_t holds[TARGETS];
    oriel_global_hold_t globals[TARGETS], all;
} rank_t;

/* One lock call: a target or ALL, and a kind. */
typedef struct call {
    int target;
    oriel_lock_kind_t kind;
} call_t;

static struct world {
    node_t nodes[RANKS];
    rank_t ranks[RANKS];
    oriel_target_lock_t targets[TARGETS];
    int node_count, nodes_begun, ranks_begun, finished;
    int readers[TARGETS], writers[TARGETS];
    call_t calls[3]; /* of the scenario's parties */
    int entries;
    bool is_held;
    const char *fault;
} world;

void *oriel_must(void *allocation)
{
    if (allocation == NULL)
        abort();
    return allocation;
}

static int number_of(const node_t *node)
{
    return (int)(node - world.nodes);
}

static void send(oriel_switch_tree_t *tree, int to, oriel_switch_op_t op, int64_t value)
{
    node_t *node = &world.nodes[to];
    if (node->sent - node->received == MESSAGES)
        world.fault = "messages piled up";
    node->inbox[node->sent++ % MESSAGES] = (message_t){number_of((node_t *)tree), op, value};
}

static void lead(void)
{
    node_t *node = &world.nodes[world.nodes_begun++];
    for (bool is_waiting = false;; sim_yield()) {
        if (node->received != node->sent && sim_pick(4) == 0) {
            message_t next = node->inbox[node->received++ % MESSAGES];
            if (!oriel_switch_receive(&node->shared, &node->tree, next.from, next.op, next.value))
                world.fault = "a leader got a message that it did not expect";
            is_waiting = true;
        }
        if (is_waiting)
            is_waiting = oriel_switch_progress(&node->shared, &node->tree);
    }
}

static void await_mode(oriel_locker_t *locker, oriel_lock_kind_t kind)
{
    node_t *node = ((rank_t *)locker)->node;
    /* A node that joins is one that the others do not know of. */
    bool is_alone = node == world.nodes && (world.node_count == 1 || world.nodes[1].must_join);
    bool is_new = oriel_switch_request(&node->shared, kind);
    if (!(is_alone && oriel_switch_progress_alone(&node->shared)) && is_new)
        send(&node->tree, number_of(node), ORIEL_SWITCH_WANT, kind);
    sim_yield();
}

static void release_global(oriel_locker_t *locker, oriel_global_hold_t hold)
{
    oriel_global_lock_release(locker->shard, hold);
}

static bool holds_another(oriel_locker_t *locker)
{
    const rank_t *rank = (rank_t *)locker;
    return rank->globals[!rank->target] != 0;
}

static void request_target(oriel_locker_t *locker)
{
    rank_t *rank = (rank_t *)locker;
    oriel_target_lock_t *lock = &world.targets[rank->target];
    rank->holds[rank->target] = oriel_target_lock_try(lock, rank->waiter.kind);
    if (rank->holds[rank->target] == ORIEL_HOLD_NONE)
        rank->waiter = oriel_target_lock_enqueue(lock, rank->waiter.kind);
}

static bool await_target(oriel_locker_t *locker)
{
    rank_t *rank = (rank_t *)locker;
    oriel_hold_t *hold = &rank->holds[rank->target];
    sim_yield();
    if (*hold == ORIEL_HOLD_NONE)
        *hold = oriel_target_lock_poll(&world.targets[rank->target], &rank->waiter);
    return *hold != ORIEL_HOLD_NONE;
}

static void release_target(oriel_locker_t *locker)
{
    rank_t *rank = (rank_t *)locker;
    oriel_target_lock_release(&world.targets[rank->target], rank->holds[rank->target]);
}

static void count_holder(call_t call, int change)
{
    for (int target = 0; target < TARGETS; target++) {
        if (call.target == ALL || call.target == target)
            (call.kind == ORIEL_LOCK_SHARED ? world.readers : world.writers)[target] += change;
        if (world.writers[target] > (world.readers[target] == 0))
            world.fault = "an exclusive lock was held beside another";
    }
}

static void lock(rank_t *rank, call_t call)
{
    oriel_locker_t *locker = &rank->locker;
    rank->target = call.target;
    rank->waiter.kind = call.kind;
    if (call.target == ALL) {
        if ((rank->all = oriel_global_lock_try(locker->shard, call.kind)) == 0)
            rank->all = oriel_acquire_all(locker);
    } else if (call.kind == ORIEL_LOCK_EXCLUSIVE) {
        rank->globals[call.target] =
            oriel_acquire_exclusive(locker, oriel_global_lock_try(locker->shard, call.kind));
    } else {
        for (request_target(locker); !await_target(locker);)
            continue;
    }
    count_holder(call, 1);
}

static void unlock(rank_t *rank, call_t call)
{
    count_holder(call, -1);
    oriel_global_hold_t *global = call.target == ALL ? &rank->all : &rank->globals[call.target];
    rank->target = call.target;
    if (call.target != ALL)
        release_target(&rank->locker);
    if (*global != 0)
        release_global(&rank->locker, *global);
    *global = 0;
}

static void stay(int turns)
{
    while (turns-- > 0)
        sim_yield();
}

static call_t any_call(int target)
{
    return (call_t){target,
                    target != ALL && sim_pick(2) ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED};
}

static rank_t *begin(void)
{
    return &world.ranks[world.ranks_begun++];
}

/* Takes all locks, one, or two in ascending order. */
static void transact(void)
{
    rank_t *rank = begin();
    for (int round = 0; round < 4; round++) {
        call_t first = any_call(sim_pick(3) - 1), second = any_call(1);
        bool has_second = first.target == 0 && sim_pick(2);
        lock(rank, first);
        stay(sim_pick(LONGEST_STAY));
        if (has_second)
            lock(rank, second);
        unlock(rank, first);
        if (has_second)
            unlock(rank, second);
    }
    world.finished++;
}

static void hold_until_passed(void)
{
    rank_t *rank = begin();
    lock(rank, world.calls[0]);
    for (world.is_held = true; world.entries < 3;)
        sim_yield();
    unlock(rank, world.calls[0]);
    world.finished++;
}

static void wait_once(void)
{
    rank_t *rank = begin();
    while (!world.is_held)
        sim_yield();
    lock(rank, world.calls[1]);
    unlock(rank, world.calls[1]);
    world.finished++;
}

static void pass(void)
{
    rank_t *rank = begin();
    while (!world.is_held)
        sim_yield();
    for (; world.entries < 3; world.entries++) {
        stay(sim_pick(LONGEST_STAY));
        lock(rank, world.calls[2]);
        unlock(rank, world.calls[2]);
    }
    world.finished++;
}

/* Two of these hand over for ever: each stays until the other is in, though not without a limit. */
static void overlap(int party)
{
    for (rank_t *rank = begin();;) {
        lock(rank, world.calls[party]);
        world.is_held = true;
        for (int entry = ++world.entries, turns = 0; entry == world.entries && turns < LONGEST_STAY;
             turns++)
            sim_yield();
        unlock(rank, world.calls[party]);
    }
}

static void overlap_first(void)
{
    overlap(0);
}

static void overlap_second(void)
{
    overlap(2);
}

static bool conflict(call_t a, call_t b)
{
    return (a.target == ALL || b.target == ALL || a.target == b.target) &&
           (a.kind == ORIEL_LOCK_EXCLUSIVE || b.kind == ORIEL_LOCK_EXCLUSIVE);
}

/* The second conflicts with the first, and the third does not. */
static void choose_calls(void)
{
    do
        for (int i = 0; i < 3; i++)
            world.calls[i] = any_call(sim_pick(3) - 1);
    while (!conflict(world.calls[0], world.calls[1]) || conflict(world.calls[0], world.calls[2]));
}

static int due;

static bool is_over(void)
{
    return world.finished == due || world.fault != NULL;
}

static const char *run(int finishers, const char *fault)
{
    due = finishers;
    return sim_run(is_over) ? world.fault : fault;
}

static const char *ordered_locks_exclude_and_never_deadlock(void)
{
    for (int rank = 0; rank < RANKS; rank++)
        sim_spawn(transact);
    return run(RANKS, "ranks that lock in one order deadlocked");
}

static const char *a_waiter_holds_nobody_up_for_good(void)
{
    sim_spawn(hold_until_passed);
    sim_spawn(wait_once);
    sim_spawn(pass);
    return run(3, "a rank was kept out by one that was only waiting");
}

static const char *nobody_starves(void)
{
    sim_spawn(overlap_first);
    sim_spawn(wait_once);
    sim_spawn(overlap_second);
    return run(1, "a rank starved");
}

static void set_up(uint64_t seed)
{
    for (int i = 0; i < world.node_count; i++)
        free(world.nodes[i].tree.children);
    memset(&world, 0, sizeof world);
    sim_start(seed);
    world.node_count = 1 + sim_pick(RANKS);
    bool all_join = sim_pick(4) == 0;
    for (int i = 0; i < world.node_count; i++) {
        node_t *node = &world.nodes[i];
        node->tree = (oriel_switch_tree_t){send, .parent = i == 0 ? -1 : (i - 1) / 2};
        node->tree.children = oriel_must(calloc(2, sizeof(int)));
        node->must_join = all_join && i > 0;
        if (node->must_join) {
            node->tree.parent = 0;
            oriel_switch_join(&node->shared, &node->tree);
        } else if (i > 0) {
            oriel_switch_tree_t *parent = &world.nodes[node->tree.parent].tree;
            parent->children[parent->child_count++] = i;
        }
        sim_spawn(lead);
    }
    for (int i = 0; i < RANKS; i++) {
        node_t *node = &world.nodes[sim_pick(world.node_count)];
        world.ranks[i] =
            (rank_t){{&node->shared.lock.shards[sim_pick(2)], await_mode, release_global,
                      holds_another, request_target, await_target, release_target},
                     .node = node};
    }
    choose_calls();
}

int main(int argc, char **argv)
{
    const char *(*const scenarios[])(void) = {ordered_locks_exclude_and_never_deadlock,
                                              a_waiter_holds_nobody_up_for_good, nobody_starves};
    uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 600;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        set_up(seed);
        const char *fault = scenarios[seed % (sizeof scenarios / sizeof *scenarios)]();
        if (fault != NULL) {
            printf("seed %" PRIu64 ": %s\n", seed, fault);
            return EXIT_FAILURE;
        }
    }
    printf("%" PRIu64 " interleavings hold\n", seeds);
    return EXIT_SUCCESS;
}
