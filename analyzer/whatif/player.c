/* Replays the threads' calls in the order of time, each until it waits for a gate that is shut. */
#include "analyzer/whatif/work.h"

#include "common/clock.h"
#include "common/heap.h"

enum {
    CALLS_PER_TURN = 64
}; /* unless the order of the posts matters */

static const int64_t HORIZON_NS = INT64_C(1) << 60;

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
    bool is_blocked; /* at `link` */
    uint32_t next_waiter;
    int64_t clock_ns;
    int64_t ready_ns;
    int64_t recorded_ns;
    int64_t drift_ns; /* from the recorded time */
    double change_ns; /* the same over the whole of a long run */
    size_t stretch;
    ft_stream_reader reader;
} thread_state;

typedef struct {
    bool is_known;
    int64_t drift_ns;
} stretch_start;

typedef struct {
    const ft_plain_program *program;
    const ft_question *question;
    ft_changed_work work;
    thread_state *threads;
    ft_look_ahead *aheads;
    stretch_start *starts;
    int64_t *links_free_ns; /* by rank */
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

static int64_t opening_ns(player *self, uint32_t rank, const ft_streamed_link *post,
                          int64_t posted_ns)
{
    const ft_question *question = self->question;
    if (question->has_ideal_network) {
        return posted_ns;
    }
    const double latency_s = question->has_latency ? question->latency_s : self->program->latency_s;
    if (question->bytes_per_s == 0) {
        return posted_ns +
               ft_transfer_ns(latency_s, self->program->bytes_per_s, post->rounds, post->bytes);
    }
    /* With a link each, a collective's members send side by side. */
    int64_t *free_ns = &self->links_free_ns[question->shares_link ? 0 : rank];
    const uint64_t bytes =
        question->shares_link || post->posts <= 2 ? post->bytes : post->bytes / post->posts;
    *free_ns =
        FT_MIN(FT_MAX(*free_ns, posted_ns) + ft_transfer_ns(0, question->bytes_per_s, 0, bytes),
               HORIZON_NS);
    return *free_ns + ft_transfer_ns(latency_s, 1, post->rounds, 0);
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

/* A change within a stretch counts for the gaps too. After a gap, all are as early or late as the
 * first that left it, and so as far apart as they were recorded. */
static void follow_stretches(player *self, thread_state *thread)
{
    const ft_plain_program *program = self->program;
    const ft_program_stretch *all = program->stretches.items;
    while (thread->stretch + 1 < program->stretches.count &&
           all[thread->stretch].end_ns < thread->recorded_ns) {
        thread->stretch++;
    }
    if (thread->call.flags & FT_CALL_IS_GAP) {
        stretch_start *start = &self->starts[thread->stretch];
        *start = start->is_known ? *start : (stretch_start){true, thread->drift_ns};
        thread->drift_ns = start->drift_ns;
        thread->clock_ns = thread->recorded_ns + start->drift_ns;
        return;
    }
    const int64_t drift_ns = thread->clock_ns - thread->recorded_ns;
    if (thread->recorded_ns >= all[thread->stretch].start_ns &&
        thread->recorded_ns <= all[thread->stretch].end_ns) {
        thread->change_ns += all[thread->stretch].times * (double)(drift_ns - thread->drift_ns);
    }
    thread->drift_ns = drift_ns;
}

static bool begin_call(player *self, size_t index)
{
    thread_state *thread = &self->threads[index];
    thread->is_in_call = ft_get_call(&thread->reader, &thread->call);
    if (thread->is_in_call) {
        const int64_t useful_ns =
            ft_changed_useful_ns(&self->work, self->program->threads.items[index].rank,
                                 &thread->call, self->aheads ? &self->aheads[index] : NULL);
        thread->ready_ns = thread->clock_ns = FT_MIN(thread->clock_ns + useful_ns, HORIZON_NS);
    }
    return thread->is_in_call;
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
    thread->clock_ns = FT_MIN(thread->ready_ns + cost_ns(self, call), HORIZON_NS);
    thread->recorded_ns =
        FT_MIN(thread->recorded_ns + call->useful_ns + call->wait_ns + call->cost_ns, HORIZON_NS);
    if (self->program->stretches.count > 0) {
        follow_stretches(self, thread);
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

static double elapsed_of(const player *self)
{
    const ft_plain_program *program = self->program;
    double change_ns = 0;
    int64_t end_ns = 0;
    for (size_t index = 0; index < program->threads.count; index++) {
        if (program->threads.items[index].thread == 0) {
            change_ns += self->threads[index].change_ns / program->run->ranks;
            end_ns = FT_MAX(end_ns, self->threads[index].clock_ns);
        }
    }
    return program->stretches.count > 0
               ? FT_MAX((double)program->run->elapsed_ns + change_ns, 0) / 1e9
               : ft_seconds(end_ns);
}

static int play(player *self, ft_query *rows, ft_error *error)
{
    const size_t count = self->program->threads.count;
    self->threads = calloc(count + 1, sizeof *self->threads);
    self->aheads = self->work.steps ? calloc(count + 1, sizeof *self->aheads) : NULL;
    self->links_free_ns = calloc(self->program->run->ranks, sizeof *self->links_free_ns);
    self->starts = calloc(self->program->stretches.count + 1, sizeof *self->starts);
    self->failed = !self->threads || !self->starts || (self->work.steps && !self->aheads) ||
                   !self->links_free_ns;
    for (size_t index = 0; index < count && !self->failed; index++) {
        ft_start_reading(&self->threads[index].reader, &self->program->threads.items[index], rows);
        if (self->aheads) {
            ft_look_ahead_start(&self->aheads[index], &self->program->threads.items[index], rows);
        }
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

int ft_answer(const ft_plain_program *program, const ft_question *question, double *elapsed_s,
              ft_error *error)
{
    player self = {.program = program, .question = question};
    ft_query rows = ft_query_begin(program->profile, FT_STREAM_ROW_SQL);
    int status = ft_changed_work_prepare(&self.work, program, question, &rows, error) == 0
                     ? play(&self, &rows, error)
                     : -1;
    status |= ft_query_end(&rows, status == 0 ? error : NULL);
    *elapsed_s = status == 0 ? elapsed_of(&self) : 0;
    ft_changed_work_free(&self.work);
    ft_heap_free(&self.agenda);
    ft_id_map_free(&self.gate_places);
    ft_array_free(&self.gates);
    free(self.threads);
    free(self.aheads);
    free(self.starts);
    free(self.links_free_ns);
    return status;
}
