#include "runtime/balance/usage.h"

#include "common/array.h"

void ft_usage_add_foreign(ft_usage *usage, int owner, double work_s)
{
    size_t slot = 0;
    for (size_t i = 0; i < FT_USAGE_OWNERS; i++) {
        if (usage->foreign[i].owner == owner) {
            usage->foreign[i].work_s += (float)work_s;
            return;
        }
        slot = usage->foreign[i].work_s < usage->foreign[slot].work_s ? i : slot;
    }
    usage->foreign[slot].owner = owner;
    usage->foreign[slot].work_s = (float)work_s;
}

ft_phase_figures ft_usage_combine(ft_usage *ranks, int rank_count, int workers, double end_s)
{
    ft_phase_figures phase = {0};
    double first_entry_s = end_s;
    double last_entry_s = 0;
    for (const ft_usage *rank = ranks; rank < ranks + rank_count; rank++) {
        for (size_t i = 0; i < FT_USAGE_OWNERS; i++) {
            ranks[rank->foreign[i].owner].own_s += rank->foreign[i].work_s;
            phase.has_moves |= rank->foreign[i].work_s > 0;
        }
        double waited_s = FT_MAX((end_s - rank->entry_s) * workers, rank->busy_s);
        phase.waited_s += waited_s;
        phase.idle_s += waited_s - rank->busy_s;
        phase.balanced_s += (rank->entry_s + rank->work_s / workers) / rank_count;
        phase.kind = FT_MAX(phase.kind, rank->kind);
        phase.has_dependencies |= rank->has_waited;
        first_entry_s = FT_MIN(first_entry_s, rank->entry_s);
        last_entry_s = FT_MAX(last_entry_s, rank->entry_s);
    }
    for (const ft_usage *rank = ranks; rank < ranks + rank_count; rank++) {
        phase.unbalanced_s = FT_MAX(phase.unbalanced_s, rank->entry_s + rank->own_s / workers);
    }
    phase.elapsed_s = end_s - first_entry_s;
    phase.unbalanced_s -= first_entry_s;
    phase.balanced_s = FT_MAX(phase.balanced_s, last_entry_s) - first_entry_s;
    return phase;
}
