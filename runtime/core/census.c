/* Walks over all of a rank's fragments, which only failures and diagnoses need. */
#include "runtime/core/state.h"

void ft_pending_visit_waiting(ft_core *core, ft_pending_visitor visit, void *context)
{
    for (size_t i = 0; i < core->store.bucket_count && core->waiting_count > 0; i++) {
        for (const ft_datum *datum = core->store.buckets[i]; datum; datum = datum->next) {
            for (ft_pending *fragment = datum->waiters; fragment;) {
                ft_pending *next = fragment->next;
                visit(core, fragment, context);
                fragment = next;
            }
        }
    }
}

void ft_pending_visit_all(ft_core *core, ft_pending_visitor visit, void *context)
{
    ft_pending_visit_waiting(core, visit, context);
    for (const ft_bin *bin = core->ready.filled_bins; bin; bin = bin->next_filled) {
        for (ft_pending *fragment = bin->first; fragment;) {
            ft_pending *next = fragment->next_in_bin;
            visit(core, fragment, context);
            fragment = next;
        }
    }
    for (int i = 0; i < core->config.settings.workers; i++) {
        if (core->workers[i].fragment) {
            visit(core, core->workers[i].fragment, context);
        }
    }
}

typedef struct {
    const ft_datum *datum;
    bool writes;
    uint32_t group;
} user_search;

static void note_user(ft_core *core, ft_pending *fragment, void *context)
{
    (void)core;
    user_search *search = context;
    size_t count = search->writes ? fragment->output_count : fragment->input_count;
    for (size_t i = 0; i < count && search->group == 0; i++) {
        const ft_datum *used =
            search->writes ? ft_pending_outputs(fragment)[i].datum : ft_pending_inputs(fragment)[i];
        search->group = used == search->datum ? fragment->group->id : 0;
    }
}

uint32_t ft_pending_group_using(ft_core *core, const ft_datum *datum, bool writes)
{
    user_search search = {datum, writes, 0};
    ft_pending_visit_all(core, note_user, &search);
    return search.group;
}
