#include "analyzer/whatif/evening.h"

#include <string.h>

#include "common/heap.h"

/* A thread with less than this share of the usual work shows no pattern worth keeping. */
static const double LEAST_PATTERN = 0.25;

/* So many computations of a group in one step are iterations,
 * between which an imbalance may move. */
static const double LEAST_LOOP_CALLS = 16;

/* One thread's computations of one group in one step. */
typedef struct {
    uint32_t step;
    uint32_t group;
    double calls;
    double sum_ns;
    double squares_ns2;
    double wait_ns; /* after them, in the recording */
    double scale;   /* these two give each one's new length */
    double added_ns;
} portion;

/* Reads ahead of a thread's replay. */
typedef struct {
    FT_ARRAY(portion) portions; /* by step */
    size_t first;               /* these three are of the step being replayed */
    size_t end;
    size_t latest;
    size_t first_read; /* the rest is of the step being read */
    double usual_ns;   /* its load if each of its groups were even */
    double wait_ns;
    int64_t recorded_ns;
    ft_streamed_call next;
    bool has_next;
    ft_stream_reader reader;
} scout;

/* Of the step being read. */
typedef struct {
    double sum_ns;
    double calls;
    double threads;
    size_t last_thread; /* plus 1 */
    size_t portion;     /* that thread's */
} group_sums;

struct ft_evening {
    const ft_changed_work *work;
    ft_evening_plan plan;
    scout *scouts;
    group_sums *groups;
    FT_ARRAY(size_t) found; /* the threads in the step being read, or else in the next */
    ft_heap waiting;        /* the others, by their next step */
    uint64_t next_step;
    double choice_ns;
    bool failed;
};

static void read_on(scout *own)
{
    ft_streamed_link link;
    own->recorded_ns = ft_time_after(own->recorded_ns, &own->next);
    own->has_next = ft_get_call(&own->reader, &own->next);
    for (uint32_t left = own->next.link_count; own->has_next && left > 0; left--) {
        own->has_next = ft_get_link(&own->reader, &link);
    }
}

ft_evening *ft_evening_create(const ft_changed_work *work, ft_evening_plan plan, ft_query *rows)
{
    const ft_plain_program *program = work->program;
    ft_evening *self = calloc(1, sizeof *self);
    if (!self) {
        return NULL;
    }
    *self = (ft_evening){.work = work,
                         .plan = plan,
                         .scouts = calloc(program->threads.count + 1, sizeof(scout)),
                         .groups = calloc((size_t)program->run->groups + 1, sizeof(group_sums))};
    self->failed = !self->scouts || !self->groups;
    for (size_t index = 0; index < program->threads.count && !self->failed; index++) {
        scout *own = &self->scouts[index];
        const ft_program_thread *thread = &program->threads.items[index];
        ft_start_reading(&own->reader, rows, thread->first_row, thread->end_row);
        read_on(own);
        self->failed = own->has_next && ft_heap_push(&self->waiting, own->next.step, index) != 0;
    }
    if (self->failed) {
        ft_evening_destroy(self);
        return NULL;
    }
    return self;
}

void ft_evening_destroy(ft_evening *self)
{
    if (!self) {
        return;
    }
    for (size_t index = 0; self->scouts && index < self->work->program->threads.count; index++) {
        ft_array_free(&self->scouts[index].portions);
    }
    free(self->scouts);
    free(self->groups);
    ft_heap_free(&self->waiting);
    ft_array_free(&self->found);
    free(self);
}

static void count_call(ft_evening *self, size_t index)
{
    const ft_plain_program *program = self->work->program;
    scout *own = &self->scouts[index];
    const ft_streamed_call *call = &own->next;
    group_sums *group = &self->groups[call->group];
    if (group->last_thread != index + 1) {
        if (ft_array_push(&own->portions,
                          (portion){.step = call->step, .group = call->group, .scale = 1}) != 0) {
            self->failed = true;
            return;
        }
        group->last_thread = index + 1;
        group->portion = own->portions.count - 1;
        group->threads++;
    }
    const double evened_ns = ft_parts_of(self->work, program->threads.items[index].rank,
                                         ft_period_of(program, call, own->recorded_ns), call)
                                 .evened;
    portion *part = &own->portions.items[group->portion];
    part->calls++;
    part->sum_ns += evened_ns;
    part->squares_ns2 += evened_ns * evened_ns;
    part->wait_ns += (double)call->wait_ns;
    own->wait_ns += (double)call->wait_ns;
    group->calls++;
    group->sum_ns += evened_ns;
}

/* Gives whether the step holds a gap. */
static bool read_step(ft_evening *self, size_t index)
{
    scout *own = &self->scouts[index];
    bool has_gap = false;
    own->first_read = own->portions.count;
    own->usual_ns = own->wait_ns = 0;
    for (; own->has_next && own->next.step < self->next_step; read_on(own)) {
        has_gap |= (own->next.flags & FT_CALL_IS_GAP) != 0;
        if (own->next.group < self->work->program->run->groups) {
            count_call(self, index);
        }
    }
    return has_gap;
}

static bool takes_part(const ft_evening *self, size_t index)
{
    const ft_plain_program *program = self->work->program;
    const scout *own = &self->scouts[index];
    const bool evens_all = self->work->of_groups[program->run->groups].evened > 0;
    const ft_program_thread *thread = &program->threads.items[index];
    return (own->usual_ns > 0 || (evens_all && own->wait_ns > 0)) &&
           !program->is_master[thread->rank] && !thread->only_listens;
}

static double mean_load_ns(ft_evening *self)
{
    double sum_ns = 0;
    double threads = 0;
    for (size_t found = 0; found < self->found.count; found++) {
        scout *own = &self->scouts[self->found.items[found]];
        for (size_t index = own->first_read; index < own->portions.count; index++) {
            const group_sums *group = &self->groups[own->portions.items[index].group];
            own->usual_ns += group->sum_ns / group->threads;
        }
        if (takes_part(self, self->found.items[found])) {
            sum_ns += own->usual_ns;
            threads++;
        }
    }
    return sum_ns / fmax(threads, 1);
}

/* A thread gets the mean of each group that it runs. What it then lacks of `load_ns`, as it skips
 * the others' code, it does where it used to wait for them. Gives how far the plans differ. */
static double plan_thread(const ft_evening *self, scout *own, double load_ns)
{
    double choice_ns = 0;
    for (size_t index = own->first_read; index < own->portions.count; index++) {
        portion *part = &own->portions.items[index];
        const group_sums *group = &self->groups[part->group];
        double sum_ns = group->sum_ns / group->threads;
        if (load_ns > own->usual_ns && own->wait_ns > 0) {
            sum_ns += (load_ns - own->usual_ns) * part->wait_ns / own->wait_ns;
        } else if (own->usual_ns > 0) {
            sum_ns *= load_ns / own->usual_ns;
        }
        const double each_ns = group->sum_ns / group->calls;
        choice_ns += fabs(sum_ns - part->calls * each_ns);
        if (part->calls >= LEAST_LOOP_CALLS) {
            choice_ns +=
                sqrt(fmax(part->calls * part->squares_ns2 - part->sum_ns * part->sum_ns, 0));
        }
        if (self->plan == FT_EVEN_THREADS && part->sum_ns > LEAST_PATTERN * sum_ns) {
            part->scale = sum_ns / part->sum_ns;
        } else {
            /* The others may have their work in only some of these computations. */
            choice_ns += part->calls > 1 ? sum_ns : 0;
            part->scale = 0;
            part->added_ns = self->plan == FT_EVEN_THREADS ? sum_ns / part->calls : each_ns;
        }
    }
    return choice_ns;
}

static void leave_step(ft_evening *self)
{
    size_t kept = 0;
    for (size_t found = 0; found < self->found.count; found++) {
        const size_t thread = self->found.items[found];
        const scout *own = &self->scouts[thread];
        for (size_t index = own->first_read; index < own->portions.count; index++) {
            self->groups[own->portions.items[index].group] = (group_sums){0};
        }
        if (own->has_next && own->next.step == self->next_step) {
            self->found.items[kept++] = thread;
        } else if (own->has_next) {
            self->failed |= ft_heap_push(&self->waiting, own->next.step, thread) != 0;
        }
    }
    self->found.count = kept;
}

static void plan_next_step(ft_evening *self)
{
    const double step =
        self->found.count > 0 ? (double)self->next_step : self->waiting.items[0].key;
    self->next_step = (uint64_t)step + 1;
    for (ft_heap_entry next; self->waiting.count > 0 && self->waiting.items[0].key <= step &&
                             ft_heap_pop(&self->waiting, &next);) {
        self->failed |= ft_array_push(&self->found, next.value) != 0;
    }
    bool has_gap = false;
    for (size_t found = 0; found < self->found.count; found++) {
        has_gap |= read_step(self, self->found.items[found]);
    }
    const double load_ns = mean_load_ns(self);
    double choice_ns = 0;
    for (size_t found = 0; found < self->found.count && !has_gap; found++) {
        const size_t index = self->found.items[found];
        scout *own = &self->scouts[index];
        const double own_ns =
            plan_thread(self, own, takes_part(self, index) ? load_ns : own->usual_ns);
        choice_ns = FT_MAX(choice_ns, own_ns);
    }
    self->choice_ns += choice_ns;
    leave_step(self);
}

bool ft_evening_is_far(const ft_evening *self, uint32_t step)
{
    return step > self->next_step;
}

static void enter_step(scout *own, uint32_t step)
{
    while (own->first < own->portions.count && own->portions.items[own->first].step < step) {
        own->first++;
    }
    if (own->first > 0 && 2 * own->first >= own->portions.count) {
        own->portions.count -= own->first;
        memmove(own->portions.items, own->portions.items + own->first,
                own->portions.count * sizeof(portion));
        own->first = 0;
    }
    own->latest = own->end = own->first;
    while (own->end < own->portions.count && own->portions.items[own->end].step == step) {
        own->end++;
    }
}

int ft_even_out(ft_evening *self, size_t thread, const ft_streamed_call *call, double *evened_ns)
{
    while (self->found.count + self->waiting.count > 0 && self->next_step <= call->step &&
           !self->failed) {
        plan_next_step(self);
    }
    scout *own = &self->scouts[thread];
    if (own->first == own->end || own->portions.items[own->first].step != call->step) {
        enter_step(own, call->step);
    }
    /* Groups mostly come in the order in which they first came. */
    for (size_t left = own->end - own->first; left > 0; left--) {
        const portion *part = &own->portions.items[own->latest];
        if (part->group == call->group) {
            *evened_ns = *evened_ns * part->scale + part->added_ns;
            break;
        }
        own->latest = own->latest + 1 == own->end ? own->first : own->latest + 1;
    }
    return self->failed ? -1 : 0;
}

double ft_evening_choice_ns(const ft_evening *self)
{
    return self->choice_ns;
}
