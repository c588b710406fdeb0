#include "analyzer/whatif/work.h"

#include <math.h>
#include <string.h>

/* A computation under the changes. */
typedef struct {
    double length_ns; /* once it is faster */
    double evened_ns; /* the part of that which is to be balanced */
    double room_ns;   /* the same by the shares of all ranks, which says where evened work goes */
} parts;

static parts parts_of(const ft_changed_work *work, uint32_t rank, const ft_streamed_call *call)
{
    if (call->group >= work->program->run->groups) {
        return (parts){(double)call->useful_ns, 0, 0};
    }
    double saved = 0;
    double evened = 0;
    double usual = 0;
    double saved_of_evened = 0;
    bool evens_all = false;
    for (size_t index = 0; index < work->question->change_count; index++) {
        const ft_work_change *change = &work->question->changes[index];
        const ft_work_shares *shares = &work->shares[index];
        const double share = ft_work_share(shares, rank, call->group);
        if (change->balances) {
            evens_all |= shares->is_all;
            evened += share;
            usual += shares->overall[call->group];
            continue;
        }
        const double gain = (shares->is_all ? 1 - saved : share) * (1 - 1 / change->speedup);
        saved = fmin(saved + gain, 1);
        saved_of_evened += work->is_evened[index] ? gain : 0;
    }
    const double length_ns = (double)call->useful_ns * (1 - saved);
    if (evens_all) {
        return (parts){length_ns, length_ns, length_ns};
    }
    return (parts){length_ns,
                   fmin(fmax((double)call->useful_ns * (evened - saved_of_evened), 0), length_ns),
                   (double)call->useful_ns * fmin(usual, 1)};
}

void ft_start_reading(ft_stream_reader *reader, const ft_program_thread *thread, ft_query *rows)
{
    reader->rows = rows;
    reader->next_row = thread->first_row;
    reader->end_row = thread->end_row;
    reader->history = (ft_stream_history){0};
    reader->at = reader->size = 0;
}

static void read_on(ft_look_ahead *ahead)
{
    ft_streamed_link link;
    ahead->has_next = ft_get_call(&ahead->reader, &ahead->next);
    for (uint32_t left = ahead->next.link_count; ahead->has_next && left > 0; left--) {
        ahead->has_next = ft_get_link(&ahead->reader, &link);
    }
}

void ft_look_ahead_start(ft_look_ahead *ahead, const ft_program_thread *thread, ft_query *rows)
{
    ft_start_reading(&ahead->reader, thread, rows);
    ahead->step = 0;
    read_on(ahead);
}

/* Sums up the next step. */
static parts read_step(const ft_changed_work *work, uint32_t rank, ft_look_ahead *ahead,
                       bool *has_gap)
{
    parts sum = {0};
    for (ahead->step = ahead->next.step + 1; ahead->has_next && ahead->next.step + 1 == ahead->step;
         read_on(ahead)) {
        const parts own = parts_of(work, rank, &ahead->next);
        sum.evened_ns += own.evened_ns;
        sum.room_ns += own.room_ns;
        *has_gap |= (ahead->next.flags & FT_CALL_IS_GAP) != 0;
    }
    ahead->room_ns = sum.room_ns;
    return sum;
}

static void survey_thread(ft_changed_work *work, const ft_program_thread *thread, ft_query *rows)
{
    ft_look_ahead ahead;
    for (ft_look_ahead_start(&ahead, thread, rows); ahead.has_next;) {
        ft_step_work *step = &work->steps[FT_MIN(ahead.next.step, work->program->steps)];
        bool has_gap = false;
        const parts sum = read_step(work, thread->rank, &ahead, &has_gap);
        step->sum_ns += (float)sum.evened_ns;
        step->threads =
            has_gap || step->threads == FT_NONE ? FT_NONE : step->threads + (sum.room_ns > 0);
    }
}

static bool is_same_work(const ft_changed_work *work, size_t left, size_t right)
{
    const size_t bytes = work->program->run->groups * sizeof(double);
    return memcmp(work->shares[left].overall, work->shares[right].overall, bytes) == 0;
}

int ft_changed_work_prepare(ft_changed_work *work, const ft_plain_program *program,
                            const ft_question *question, ft_query *rows, ft_error *error)
{
    *work = (ft_changed_work){.program = program, .question = question};
    for (size_t index = 0; index < question->change_count; index++) {
        if (ft_find_work(program, question->changes[index].name, &work->shares[index], error) !=
            0) {
            return -1;
        }
    }
    bool balances = false;
    for (size_t index = 0; index < question->change_count; index++) {
        balances |= question->changes[index].balances;
        for (size_t other = 0; question->changes[index].balances && other < question->change_count;
             other++) {
            work->is_evened[other] |= is_same_work(work, index, other);
        }
    }
    if (balances && !(work->steps = calloc((size_t)program->steps + 1, sizeof *work->steps))) {
        return ft_fail_memory(error);
    }
    for (size_t index = 0; balances && index < program->threads.count; index++) {
        survey_thread(work, &program->threads.items[index], rows);
    }
    return 0;
}

void ft_changed_work_free(ft_changed_work *work)
{
    for (size_t index = 0; index < FT_MOST_CHANGES; index++) {
        ft_work_shares_free(&work->shares[index]);
    }
    free(work->steps);
}

int64_t ft_changed_useful_ns(const ft_changed_work *work, uint32_t rank,
                             const ft_streamed_call *call, ft_look_ahead *ahead)
{
    if (work->question->change_count == 0) {
        return call->useful_ns;
    }
    parts own = parts_of(work, rank, call);
    if (ahead && ahead->step != call->step + 1) {
        read_step(work, rank, ahead, &(bool){false});
    }
    const ft_step_work *step =
        ahead ? &work->steps[FT_MIN(call->step, work->program->steps)] : NULL;
    if (step && step->threads != FT_NONE && step->threads > 0 && ahead->room_ns > 0) {
        own.length_ns +=
            (double)step->sum_ns / step->threads * own.room_ns / ahead->room_ns - own.evened_ns;
    }
    return (int64_t)(FT_MIN(own.length_ns, 1e15) + 0.5);
}
