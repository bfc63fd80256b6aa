/* Transactions on the accounts of a few ranks, the members. Every rank takes the members' locks in
 * the order of their ranks. An account has three cells, each with a rule that holds between
 * transactions, and which whoever has the right locks checks:
 *
 *   STAMP    is the same at all members. It is put, without a read, under exclusive locks.
 *   BALANCE  adds up to zero. It is read and put back under exclusive locks.
 *   TALLY    adds up to zero. It is accumulated into under MPI_Win_lock_all, so only a holder of
 *            exclusive locks is sure to see no update in progress. */
#include "rounds.h"

#include <sched.h>
#include <string.h>

enum { STAMP, BALANCE, TALLY };
enum { MAX_MEMBERS = 4, TRANSACTIONS_PER_RANK = 8 };

typedef enum action {
    STAMP_ALL,
    MOVE_BALANCE,
    MOVE_TALLY,
    AUDIT_SHARED,
    AUDIT_EXCLUSIVE,
    AUDIT_LOCK_ALL,
    ACTIONS
} action_t;

typedef struct members {
    int count, ranks[MAX_MEMBERS];
} members_t;

typedef struct transaction {
    action_t action;
    members_t members;            /* all of the round's, or for a move, any two or more */
    int64_t amounts[MAX_MEMBERS]; /* they add up to zero */
    int64_t stamp;
    int first;   /* the member that is used first and unlocked first */
    bool slowly; /* it flushes and yields between the members */
} transaction_t;

/* Picks `count` of the numbers below `size`, in ascending order. */
static members_t roll_members(dice_t *dice, int count, int size)
{
    members_t members = {0};
    for (int i = 0; i < size; i++) {
        if (roll(dice, size - i) < count - members.count)
            members.ranks[members.count++] = i;
    }
    return members;
}

static int roll_member_count(dice_t *dice, int most)
{
    return most < 2 ? most : 2 + roll(dice, most - 1);
}

static transaction_t roll_transaction(dice_t *dice, const members_t *all)
{
    transaction_t transaction = {.action = roll(dice, ACTIONS), .members = *all};
    members_t *members = &transaction.members;
    if (transaction.action == MOVE_BALANCE || transaction.action == MOVE_TALLY) {
        *members = roll_members(dice, roll_member_count(dice, all->count), all->count);
        for (int i = 0; i < members->count; i++)
            members->ranks[i] = all->ranks[members->ranks[i]];
    }
    for (int i = 1; i < members->count; i++) {
        transaction.amounts[i] = 1 + roll(dice, 1000);
        transaction.amounts[0] -= transaction.amounts[i];
    }
    transaction.stamp = 1 + roll(dice, 1000000);
    transaction.first = roll(dice, members->count);
    transaction.slowly = one_in(dice, 2);
    return transaction;
}

static MPI_Aint place_of(const model_t *model, int rank, int cell)
{
    return model->zones[ACCOUNT_ZONE].starts[rank] + cell * CELL;
}

static bool locks_all(const transaction_t *transaction)
{
    return transaction->action == MOVE_TALLY || transaction->action == AUDIT_LOCK_ALL;
}

static void lock(const transaction_t *transaction, MPI_Win win)
{
    int kind = transaction->action == AUDIT_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE;
    if (locks_all(transaction))
        MPI_Win_lock_all(0, win);
    for (int i = 0; !locks_all(transaction) && i < transaction->members.count; i++)
        MPI_Win_lock(kind, transaction->members.ranks[i], 0, win);
}

static void unlock(const transaction_t *transaction, MPI_Win win)
{
    const members_t *members = &transaction->members;
    if (locks_all(transaction))
        MPI_Win_unlock_all(win);
    for (int i = 0; !locks_all(transaction) && i < members->count; i++)
        MPI_Win_unlock(members->ranks[(transaction->first + i) % members->count], win);
}

/* Gets, puts or adds to one cell of each member. `values` has an element for each. */
static void visit(const model_t *model, const transaction_t *transaction, routine_t routine,
                  int cell, int64_t *values)
{
    const members_t *members = &transaction->members;
    for (int step = 0; step < members->count; step++) {
        int i = (transaction->first + step) % members->count, rank = members->ranks[i];
        operation_t call = operation_on_cell(model->w, rank, 0, &values[i]);
        call.origin = &values[i];
        call.disp = place_of(model, rank, cell);
        operation_call(routine, &call, NULL);
        if (transaction->slowly) {
            MPI_Win_flush(rank, call.win);
            sched_yield();
        }
    }
    if (routine == GET)
        MPI_Win_flush_all(model->w->win);
}

static int64_t total_of(const model_t *model, const transaction_t *transaction, int cell)
{
    int64_t values[MAX_MEMBERS] = {0}, total = 0;
    visit(model, transaction, GET, cell, values);
    for (int i = 0; i < transaction->members.count; i++)
        total += values[i];
    return total;
}

static void audit(const model_t *model, const transaction_t *transaction)
{
    int64_t stamps[MAX_MEMBERS] = {0};
    visit(model, transaction, GET, STAMP, stamps);
    for (int i = 1; i < transaction->members.count; i++)
        CHECK_EQ(stamps[i], stamps[0]);
    CHECK_EQ(total_of(model, transaction, BALANCE), 0);
    if (transaction->action == AUDIT_EXCLUSIVE)
        CHECK_EQ(total_of(model, transaction, TALLY), 0);
}

static void perform(const model_t *model, const transaction_t *transaction)
{
    int64_t values[MAX_MEMBERS] = {0};
    lock(transaction, model->w->win);
    if (transaction->action == MOVE_BALANCE)
        visit(model, transaction, GET, BALANCE, values);
    for (int i = 0; i < transaction->members.count; i++)
        values[i] +=
            transaction->action == STAMP_ALL ? transaction->stamp : transaction->amounts[i];
    if (transaction->action == STAMP_ALL)
        visit(model, transaction, PUT, STAMP, values);
    else if (transaction->action == MOVE_BALANCE)
        visit(model, transaction, PUT, BALANCE, values);
    else if (transaction->action == MOVE_TALLY)
        visit(model, transaction, ACCUMULATE, TALLY, values);
    else
        audit(model, transaction);
    unlock(transaction, model->w->win);
    overwrite(values, sizeof values);
}

static int64_t *account_in_model(const model_t *model, int rank)
{
    return (int64_t *)model_zone(model, rank, ACCOUNT_ZONE);
}

static void predict(model_t *model, const transaction_t *transaction)
{
    for (int i = 0; i < transaction->members.count; i++) {
        int64_t *account = account_in_model(model, transaction->members.ranks[i]);
        if (transaction->action == MOVE_BALANCE)
            account[BALANCE] += transaction->amounts[i];
        else if (transaction->action == MOVE_TALLY)
            account[TALLY] += transaction->amounts[i];
    }
    model->operations += transaction->members.count;
}

/* The model cannot know whose stamp came last, so it takes the first member's for all of them. */
static void adopt_stamp(const model_t *model, const members_t *members)
{
    const window_t *w = model->w;
    const int64_t *account = (const int64_t *)model->zones[ACCOUNT_ZONE].local;
    int64_t stamp = sum_over(w->comm, w->rank == members->ranks[0] ? account[STAMP] : 0);
    for (int i = 0; i < members->count; i++)
        account_in_model(model, members->ranks[i])[STAMP] = stamp;
}

void round_of_transactions(model_t *model)
{
    window_t *w = model->w;
    dice_t *dice = &model->dice;
    int count = roll_member_count(dice, w->size < MAX_MEMBERS ? w->size : MAX_MEMBERS);
    members_t members = roll_members(dice, count, w->size);
    epoch_choose(w, EPOCH_LOCK_EXCLUSIVE);
    window_settle(w);
    for (int turn = 0; turn < TRANSACTIONS_PER_RANK * w->size; turn++) {
        transaction_t transaction = roll_transaction(dice, &members);
        if (turn % w->size == w->rank)
            perform(model, &transaction);
        predict(model, &transaction);
    }
    window_settle(w);
    adopt_stamp(model, &members);
    model_compare(model);

    /* The next round has other members, so every account starts from zero again. */
    memset(model->zones[ACCOUNT_ZONE].local, 0, ACCOUNT_CELLS * CELL);
    for (int i = 0; i < members.count; i++)
        memset(account_in_model(model, members.ranks[i]), 0, ACCOUNT_CELLS * CELL);
}
