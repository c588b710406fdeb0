/* Replays the threads' calls in the order of time, each until it waits for a gate that is shut. */
#include "analyzer/whatif/evening.h"
#include "analyzer/whatif/gaps.h"

#include "common/clock.h"
#include "common/heap.h"

enum {
    CALLS_PER_TURN = 64
}; /* unless the order of the posts matters */

/* The second plan of a balance gets a replay if it differs by this share of the run. */
static const double LEAST_CHOICE = 0.02;

typedef struct {
    int64_t posted_ns;
    int64_t open_ns;
    uint32_t posts;        /* so far */
    uint32_t waits;        /* still to come, once it is open */
    uint32_t first_waiter; /* plus 1; or the next free gate */
    uint32_t eager_sender; /* plus 1; it does not wait for its message */
    bool is_open;
} gate;

typedef struct {
    ft_streamed_call call;
    ft_streamed_link link;
    bool is_in_call;
    bool is_put_off; /* its computation has no length yet */
    bool is_blocked; /* at `link` */
    uint32_t next_waiter;
    int64_t clock_ns;
    int64_t ready_ns;
    int64_t recorded_ns;
    int64_t drift_ns; /* from the recorded time */
    uint32_t period;
    ft_stream_reader reader;
} thread_state;

typedef struct {
    bool is_known;
    int64_t drift_ns;
} stretch_start;

/* When a rank's link is next free in each direction. */
typedef struct {
    int64_t out_ns;
    int64_t in_ns;
} rank_link;

typedef struct {
    const ft_plain_program *program;
    const ft_question *question;
    const ft_changed_work *work;
    ft_evening *evening; /* NULL unless something is balanced */
    thread_state *threads;
    stretch_start *starts; /* by the period before */
    ft_period_sums *sums;  /* by thread and period; NULL without gaps */
    rank_link *links;
    ft_heap agenda;
    ft_id_map gate_places;
    FT_ARRAY(gate) gates;
    uint32_t first_free;
    bool failed;
} player;

/* NULL when out of memory. */
static gate *find_gate(player *self, uint64_t id)
{
    const uint64_t *place = ft_id_map_find(&self->gate_places, id);
    if (place) {
        return &self->gates.items[*place];
    }
    if (self->first_free == 0 && ft_array_push(&self->gates, (gate){0}) == 0) {
        self->first_free = (uint32_t)self->gates.count;
    }
    if (self->first_free == 0 || ft_id_map_put(&self->gate_places, id, self->first_free - 1) != 0) {
        self->failed = true;
        return NULL;
    }
    gate *fresh = &self->gates.items[self->first_free - 1];
    self->first_free = fresh->first_waiter;
    *fresh = (gate){0};
    return fresh;
}

static void drop_if_spent(player *self, uint64_t id, gate *spent)
{
    if (spent->waits == 0) {
        ft_id_map_remove(&self->gate_places, id);
        spent->first_waiter = self->first_free;
        self->first_free = (uint32_t)(spent - self->gates.items) + 1;
    }
}

static void schedule(player *self, size_t thread)
{
    self->failed |=
        ft_heap_push(&self->agenda, (double)self->threads[thread].clock_ns, thread) != 0;
}

static int64_t occupy(int64_t *free_ns, int64_t posted_ns, int64_t length_ns)
{
    *free_ns = FT_MIN(FT_MAX(*free_ns, posted_ns) + length_ns, FT_HORIZON_NS);
    return *free_ns;
}

/* Gives when the bytes have left the sender's link and come through the receiver's. */
static int64_t cross_links(player *self, uint32_t rank, const ft_streamed_link *post,
                           int64_t posted_ns)
{
    const int64_t length_ns =
        ft_transfer_ns(0, self->question->bytes_per_s, 0, post->busiest_bytes);
    rank_link *own = &self->links[rank];
    rank_link *other = &self->links[FT_MIN(post->peer, self->program->run->ranks - 1)];
    if (post->route == FT_ROUTE_FROM_ROOT || post->route == FT_ROUTE_TO_ROOT) {
        return occupy(post->route == FT_ROUTE_TO_ROOT ? &other->in_ns : &other->out_ns, posted_ns,
                      length_ns);
    }
    other = post->route == FT_ROUTE_PAIR ? other : own;
    const int64_t sent_ns =
        occupy(&(post->is_receiver ? other : own)->out_ns, posted_ns, length_ns);
    const int64_t come_ns = occupy(&(post->is_receiver ? own : other)->in_ns, posted_ns, length_ns);
    return FT_MAX(sent_ns, come_ns);
}

static int64_t opening_ns(player *self, uint32_t rank, const ft_streamed_link *post,
                          int64_t posted_ns)
{
    const ft_question *question = self->question;
    if (question->has_ideal_network) {
        return posted_ns;
    }
    const bool is_to_self = post->route == FT_ROUTE_PAIR && post->peer == rank;
    const double latency_s =
        question->has_latency && !is_to_self ? question->latency_s : self->program->latency_s;
    if (question->bytes_per_s == 0 || is_to_self) {
        return posted_ns +
               ft_transfer_ns(latency_s, self->program->bytes_per_s, post->rounds, post->bytes);
    }
    const int64_t crossed_ns =
        question->shares_link ? occupy(&self->links[0].out_ns, posted_ns,
                                       ft_transfer_ns(0, question->bytes_per_s, 0, post->bytes))
                              : cross_links(self, rank, post, posted_ns);
    return crossed_ns + ft_transfer_ns(latency_s, 1, post->rounds, 0);
}

static void post(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    ft_streamed_link *link = &thread->link;
    if ((link->is_sender || link->is_receiver) &&
        (double)link->bytes <= self->question->eager_bytes && self->question->eager_bytes > 0) {
        if (link->is_receiver) {
            return;
        }
        link->posts = link->rounds = 1;
    }
    gate *own = find_gate(self, thread->link.gate);
    if (!own || own->is_open) {
        return;
    }
    own->posted_ns = FT_MAX(own->posted_ns, thread->clock_ns);
    if (++own->posts < thread->link.posts) {
        return;
    }
    own->is_open = true;
    own->eager_sender = link->is_sender && link->posts == 1 ? (uint32_t)index + 1 : 0;
    own->waits = thread->link.waits;
    own->open_ns =
        opening_ns(self, self->program->threads.items[index].rank, &thread->link, own->posted_ns);
    for (uint32_t waiter = own->first_waiter; waiter != 0;
         waiter = self->threads[waiter - 1].next_waiter) {
        schedule(self, waiter - 1);
    }
    own->first_waiter = 0;
    drop_if_spent(self, thread->link.gate, own);
}

/* False if the gate is shut. */
static bool pass(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    gate *own = find_gate(self, thread->link.gate);
    thread->is_blocked = own && !own->is_open;
    if (thread->is_blocked) {
        thread->next_waiter = own->first_waiter;
        own->first_waiter = (uint32_t)index + 1;
    } else if (own) {
        if (own->eager_sender != index + 1) {
            thread->ready_ns = FT_MAX(thread->ready_ns,
                                      FT_MAX(own->open_ns - thread->link.early_ns, own->posted_ns));
        }
        own->waits--;
        drop_if_spent(self, thread->link.gate, own);
    }
    return !thread->is_blocked;
}

static int64_t cost_ns(const player *self, const ft_streamed_call *call)
{
    const ft_question *question = self->question;
    if (call->flags & FT_CALL_MOVES_DATA && question->has_ideal_network) {
        return 0;
    }
    const bool is_faster =
        call->flags & FT_CALL_IN_BULK && question->bytes_per_s > self->program->bytes_per_s;
    return is_faster ? (int64_t)((double)call->cost_ns * self->program->bytes_per_s /
                                 question->bytes_per_s)
                     : call->cost_ns;
}

static ft_period_sums *sums_of(const player *self, size_t index)
{
    return &self->sums[index * ft_period_count(self->program) + self->threads[index].period];
}

/* After a gap, all are as early or late as the first that left it, and so as far apart as they were
 * recorded. */
static void follow_drift(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    if (thread->call.flags & FT_CALL_IS_GAP) {
        stretch_start *start = &self->starts[thread->period];
        *start = start->is_known ? *start : (stretch_start){true, thread->drift_ns};
        thread->drift_ns = start->drift_ns;
        thread->clock_ns = thread->recorded_ns + start->drift_ns;
        return;
    }
    const int64_t drift_ns = thread->clock_ns - thread->recorded_ns;
    sums_of(self, index)->drift_ns += (double)(drift_ns - thread->drift_ns);
    thread->drift_ns = drift_ns;
}

static int64_t changed_useful_ns(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    const ft_streamed_call *call = &thread->call;
    thread->period = ft_period_of(self->program, call, thread->recorded_ns);
    const ft_work_parts parts =
        ft_parts_of(self->work, self->program->threads.items[index].rank, thread->period, call);
    double evened_ns = parts.evened;
    self->failed |= self->evening && ft_even_out(self->evening, index, call, &evened_ns) != 0;
    if (self->sums) {
        ft_period_sums *sums = sums_of(self, index);
        sums->length_ns += (double)ft_time_after(0, call);
        sums->useful_ns += (double)call->useful_ns;
        sums->parts.kept += parts.kept;
        sums->parts.evened += parts.evened;
        sums->evened_ns += evened_ns;
    }
    return (int64_t)(FT_MIN(parts.kept - parts.evened + evened_ns, 1e15) + 0.5);
}

/* False if the thread's turn is over. */
static bool begin_call(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    if (!thread->is_put_off && !ft_get_call(&thread->reader, &thread->call)) {
        return false;
    }
    /* A computation that spans many steps lets the other threads go through those first. */
    thread->is_put_off =
        !thread->is_put_off && self->evening && ft_evening_is_far(self->evening, thread->call.step);
    if (thread->is_put_off) {
        self->failed |=
            ft_heap_push(&self->agenda, (double)(thread->clock_ns + thread->call.useful_ns),
                         index) != 0;
        return false;
    }
    const int64_t useful_ns = self->question->change_count > 0 || self->sums
                                  ? changed_useful_ns(self, index)
                                  : thread->call.useful_ns;
    thread->ready_ns = thread->clock_ns = FT_MIN(thread->clock_ns + useful_ns, FT_HORIZON_NS);
    thread->is_in_call = true;
    return true;
}

static bool end_call(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    if (thread->is_blocked && !pass(self, index)) {
        return false;
    }
    while (thread->call.link_count > 0 && ft_get_link(&thread->reader, &thread->link)) {
        thread->call.link_count--;
        if (thread->link.is_post) {
            post(self, index);
        } else if (!pass(self, index)) {
            return false;
        }
    }
    const ft_streamed_call *call = &thread->call;
    thread->is_in_call = false;
    thread->clock_ns = FT_MIN(thread->ready_ns + cost_ns(self, call), FT_HORIZON_NS);
    thread->recorded_ns = ft_time_after(thread->recorded_ns, call);
    if (self->sums) {
        follow_drift(self, index);
    }
    return true;
}

static void take_turn(player *self, size_t index)
{
    const int calls = self->question->bytes_per_s > 0 ? 1 : CALLS_PER_TURN;
    for (int call = 0; call < calls; call++) {
        if ((self->threads[index].is_in_call && !end_call(self, index)) ||
            !begin_call(self, index)) {
            return;
        }
    }
    schedule(self, index);
}

/* Only clocks that could not be aligned, or damage, make threads wait for each other in a ring. */
static bool break_ring(player *self)
{
    thread_state *first = NULL;
    for (thread_state *thread = self->threads;
         thread < self->threads + self->program->threads.count; thread++) {
        first = thread->is_blocked && (!first || thread->recorded_ns < first->recorded_ns) ? thread
                                                                                           : first;
    }
    gate *shut = first ? find_gate(self, first->link.gate) : NULL;
    if (shut) {
        shut->is_open = true;
        shut->waits = UINT32_MAX;
        for (uint32_t waiter = shut->first_waiter; waiter != 0;
             waiter = self->threads[waiter - 1].next_waiter) {
            schedule(self, waiter - 1);
        }
        shut->first_waiter = 0;
    }
    return shut != NULL;
}

static int conclude(const player *self, ft_answered_time *estimate, ft_error *error)
{
    const ft_plain_program *program = self->program;
    int64_t end_ns = 0;
    for (size_t index = 0; index < program->threads.count; index++) {
        if (program->threads.items[index].thread == 0) {
            end_ns = FT_MAX(end_ns, self->threads[index].clock_ns);
        }
    }
    *estimate = (ft_answered_time){.elapsed_s = ft_seconds(end_ns)};
    return self->sums && ft_estimate_whole_run(self->work, self->sums, estimate) != 0
               ? ft_fail_memory(error)
               : 0;
}

static int play(player *self, ft_query *rows, ft_error *error)
{
    const ft_plain_program *program = self->program;
    const size_t count = program->threads.count;
    const size_t periods = ft_period_count(program);
    self->threads = calloc(count + 1, sizeof *self->threads);
    self->links = calloc(program->run->ranks, sizeof *self->links);
    self->starts = calloc(periods, sizeof *self->starts);
    self->sums = program->gaps.count > 0 ? calloc(count * periods + 1, sizeof *self->sums) : NULL;
    self->failed |=
        !self->threads || !self->links || !self->starts || (program->gaps.count > 0 && !self->sums);
    for (size_t index = 0; index < count && !self->failed; index++) {
        const ft_program_thread *thread = &program->threads.items[index];
        ft_start_reading(&self->threads[index].reader, rows, thread->first_row, thread->end_row);
        schedule(self, index);
    }
    for (ft_heap_entry next; !self->failed;) {
        if (self->question->cancel &&
            atomic_load_explicit(self->question->cancel, memory_order_relaxed)) {
            return ft_fail(error, "cancelled");
        }
        if (ft_heap_pop(&self->agenda, &next)) {
            take_turn(self, next.value);
        } else if (!break_ring(self)) {
            break;
        }
    }
    return self->failed ? ft_fail_memory(error) : 0;
}

/* Without a plan, nothing is evened out. Gives in `*choice_ns` how far the other plan differs. */
static int replay(const ft_changed_work *work, const ft_question *question,
                  const ft_evening_plan *plan, ft_answered_time *estimate, double *choice_ns,
                  ft_error *error)
{
    ft_query rows = ft_query_begin(work->program->profile, FT_STREAM_ROW_SQL);
    player self = {.program = work->program,
                   .question = question,
                   .work = work,
                   .evening = plan ? ft_evening_create(work, *plan, &rows) : NULL};
    self.failed = plan && !self.evening;
    int status = play(&self, &rows, error);
    status |= ft_query_end(&rows, status == 0 ? error : NULL);
    status = status == 0 ? conclude(&self, estimate, error) : status;
    *choice_ns = self.evening ? ft_evening_choice_ns(self.evening) : 0;
    ft_evening_destroy(self.evening);
    ft_heap_free(&self.agenda);
    ft_id_map_free(&self.gate_places);
    ft_array_free(&self.gates);
    free(self.threads);
    free(self.starts);
    free(self.sums);
    free(self.links);
    return status;
}

/* A balancer would take the better plan. */
static int replay_best(const ft_plain_program *program, const ft_question *question,
                       ft_answered_time *best, ft_error *error)
{
    static const ft_evening_plan plans[] = {FT_EVEN_THREADS, FT_EVEN_GROUPS};
    ft_changed_work work;
    double choice_ns = 0;
    int status = ft_changed_work_prepare(&work, program, question, error);
    if (status == 0) {
        status = replay(&work, question, work.balances ? &plans[0] : NULL, best, &choice_ns, error);
    }
    if (status == 0 && choice_ns > LEAST_CHOICE * 1e9 * best->elapsed_s * program->run->coverage) {
        ft_answered_time other = {0};
        status = replay(&work, question, &plans[1], &other, &choice_ns, error);
        *best = other.elapsed_s < best->elapsed_s ? other : *best;
    }
    ft_changed_work_free(&work);
    return status;
}

int ft_answer_with_doubt(const ft_plain_program *program, const ft_question *question,
                         ft_answered_time *estimate, ft_error *error)
{
    *estimate = (ft_answered_time){0};
    ft_question rest = *question;
    rest.change_count = 0;
    for (size_t index = 0; index < question->change_count; index++) {
        rest.changes[rest.change_count] = question->changes[index];
        rest.change_count += !question->changes[index].balances;
    }
    const bool balances = rest.change_count < question->change_count;
    ft_answered_time uneven = {.elapsed_s = ft_seconds(program->run->elapsed_ns)};
    if (replay_best(program, question, estimate, error) != 0 ||
        (balances && ft_changes_anything(&rest) &&
         replay_best(program, &rest, &uneven, error) != 0)) {
        return -1;
    }
    /* Uneven work can make up for other work, and then nobody would even it out. */
    if (balances && estimate->elapsed_s > uneven.elapsed_s) {
        estimate->balance_is_harmful =
            estimate->elapsed_s > uneven.elapsed_s + ft_least_doubt_s(program, uneven.elapsed_s);
        estimate->elapsed_s = uneven.elapsed_s;
    }
    estimate->doubt_s += ft_least_doubt_s(program, estimate->elapsed_s);
    return 0;
}

int ft_answer(const ft_plain_program *program, const ft_question *question, double *elapsed_s,
              ft_error *error)
{
    ft_answered_time estimate;
    const int status = ft_answer_with_doubt(program, question, &estimate, error);
    *elapsed_s = status == 0 ? estimate.elapsed_s : 0;
    return status;
}
