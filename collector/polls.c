#include "collector/polls.h"

#include "collector/unwind.h"
#include "common/array.h"

enum {
    LOOP_NS = 400,
    INTERPRETED_LOOP_NS = 5000,
    YIELDING_LOOP_FACTOR = 3, /* as a system call leaves the caches cold */
    LEAST_SLEEP_NS = 50000,
    LONG_SERIES = 16,
    MOST_PAUSE_LEAD = 8,
    LEAST_PAGE_BYTES = 4096,
    UNTIMED_POLLS = 127
};

static int64_t run_gap_ns;
static int64_t loop_ns;
static bool is_automatic;

void ft_polls_set_up(int64_t gap_ns, bool is_given, bool has_interpreter)
{
    run_gap_ns = gap_ns;
    is_automatic = !is_given;
    loop_ns = is_given ? gap_ns : has_interpreter ? INTERPRETED_LOOP_NS : LOOP_NS;
}

void ft_polls_give_up(ft_polls *polls)
{
    if (polls->series >= LONG_SERIES && is_automatic) {
        polls->busy_address = polls->address;
    }
    polls->series = polls->untimed = polls->untimed_left = 0;
    polls->yielded_ns = 0;
    polls->is_waiting = false;
}

/* An interrupt is taken once the slow instruction is done. */
static bool follows_pause(uintptr_t address)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): registers hold addresses as numbers */
    const uint8_t *code = (const uint8_t *)address;
    if (address % LEAST_PAGE_BYTES < 4) {
        return false;
    }
#if defined __x86_64__
    return code[-2] == 0xf3 && code[-1] == 0x90;
#else
    (void)code;
    return false;
#endif
}

void ft_polls_note_sample(ft_polls *polls, const ucontext_t *context)
{
    ft_registers registers;
    ft_registers_from_context(context, &registers);
    const int lead = (polls->sampled_address == polls->address ? polls->pause_lead : 0) +
                     (follows_pause(registers.values[FT_PROGRAM_COUNTER]) ? 1 : -1);
    polls->sampled_address = polls->address;
    polls->pause_lead = FT_MAX(FT_MIN(lead, MOST_PAUSE_LEAD), -MOST_PAUSE_LEAD);
}

static bool is_pausing(const ft_polls *polls, const void *address)
{
    return is_automatic && polls->pause_lead > 0 && address == polls->sampled_address;
}

void ft_polls_settle(ft_polls *polls, ft_state_thread *slot, int64_t now_ns)
{
    slot->begin_ns += FT_MAX(now_ns - slot->end_ns - polls->untimed * polls->poll_ns, 0);
    polls->untimed = polls->untimed_left = 0;
}

/* How much of a long gap the thread slept, or was kept from spinning. */
FT_RARE static int64_t idle_part_ns(const ft_polls *polls, ft_core_usage *usage,
                                    const void *address, int64_t since_ns, int64_t now_ns)
{
    ft_absence absence = ft_usage_read(usage, since_ns, now_ns);
    const int64_t gap_ns = now_ns - since_ns;
    if (address == polls->first_address && !absence.used_files && absence.blocked_ns > gap_ns / 2) {
        return gap_ns;
    }
    if (polls->is_waiting && absence.descheduled_ns > gap_ns - LEAST_SLEEP_NS) {
        return gap_ns;
    }
    ft_usage_charge(absence);
    return 0;
}

bool ft_polls_go_on(ft_polls *polls, ft_state_thread *slot, ft_core_usage *usage,
                    const void *address, int64_t now_ns)
{
    const int64_t gap_ns = now_ns - slot->end_ns;
    const int64_t each_ns = gap_ns / (polls->untimed + 1);
    const bool was_untimed = polls->untimed > 0;
    const int64_t own_ns = gap_ns - polls->yielded_ns;
    const bool yielded = polls->yielded_ns > 0 && own_ns <= run_gap_ns;
    polls->yielded_ns = 0;
    if (was_untimed) {
        ft_polls_settle(polls, slot, now_ns);
    } else if (yielded && is_automatic) {
        polls->is_waiting = own_ns <= YIELDING_LOOP_FACTOR * loop_ns || is_pausing(polls, address);
        slot->begin_ns += polls->is_waiting ? 0 : own_ns;
    } else if (gap_ns > run_gap_ns) {
        polls->is_waiting = is_automatic && gap_ns >= LEAST_SLEEP_NS &&
                            idle_part_ns(polls, usage, address, slot->end_ns, now_ns) > 0;
        if (!polls->is_waiting) {
            polls->series = 0;
            return false;
        }
    } else {
        polls->is_waiting =
            (gap_ns <= loop_ns && address != polls->busy_address) || is_pausing(polls, address);
        slot->begin_ns += polls->is_waiting ? 0 : gap_ns;
    }
    if (address != polls->address) {
        const bool is_waiting = polls->is_waiting;
        ft_polls_give_up(polls);
        polls->is_waiting = is_waiting;
    } else if (++polls->series >= LONG_SERIES / 4 && address == polls->busy_address &&
               each_ns <= LOOP_NS) {
        polls->series += was_untimed ? LONG_SERIES : 0;
        polls->untimed_left = UNTIMED_POLLS;
    }
    return true;
}
