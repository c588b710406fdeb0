#include "tui/screens/trial.h"

#include <math.h>
#include <string.h>

#include "analyzer/merge/open.h"
#include "common/units.h"

static void close_program(tui_trial *trial)
{
    if (trial->profile) {
        ft_plain_program_free(&trial->program);
        ft_profile_close(trial->profile);
        trial->profile = NULL;
    }
}

static int replay(void *context, ft_error *error)
{
    tui_trial *trial = context;
    if (!trial->profile && (ft_open_run(trial->path, &trial->profile, error) != 0 ||
                            ft_plain_program_read(trial->profile, &trial->program, error) != 0)) {
        close_program(trial);
        return -1;
    }
    return ft_answer(&trial->program, &trial->question, &trial->elapsed_s, error);
}

static void stop(tui_trial *trial)
{
    atomic_store(&trial->cancel, true);
    tui_task_wait(&trial->task);
    atomic_store(&trial->cancel, false);
}

static void start(tui_trial *trial, const char *path)
{
    trial->path = path;
    trial->question.cancel = &trial->cancel;
    if (!tui_trial_is_empty(trial)) {
        tui_task_start(&trial->task, replay, trial);
    }
}

bool tui_trial_change(tui_trial *trial, const char *path, ft_work_change change)
{
    stop(trial);
    ft_question *question = &trial->question;
    bool is_wanted = change.balances || change.speedup != 1;
    size_t kept = 0;
    for (size_t index = 0; index < question->change_count; index++) {
        const ft_work_change old = question->changes[index];
        if (old.balances != change.balances || strcmp(old.name, change.name) != 0) {
            question->changes[kept++] = old;
        } else {
            is_wanted &= !change.balances;
        }
    }
    const bool fits = kept < FT_MOST_CHANGES;
    if (is_wanted && fits) {
        question->changes[kept++] = change;
    }
    question->change_count = kept;
    start(trial, path);
    return fits;
}

void tui_trial_toggle_network(tui_trial *trial, const char *path)
{
    stop(trial);
    trial->question.has_ideal_network = !trial->question.has_ideal_network;
    start(trial, path);
}

bool tui_trial_draw(tui_trial *trial, double recorded_s, tui_pen pen)
{
    tui_task_collect(&trial->task);
    if (trial->task.running) {
        tui_write(&pen, TUI_FAIR, "Replaying…");
    } else if (trial->task.status != 0) {
        tui_write(&pen, TUI_BAD, "%s", trial->task.error.message);
    } else {
        const double gain_s = recorded_s - trial->elapsed_s;
        tui_write(&pen, TUI_GOOD | TUI_BOLD, "Would take %s (%s %s)",
                  ft_format_duration(trial->elapsed_s).text, gain_s < 0 ? "loses" : "wins",
                  ft_format_percent(fabs(gain_s) / recorded_s).text);
    }
    tui_write(&pen, TUI_PLAIN, "%s", trial->question.has_ideal_network ? "; ideal network" : "");
    for (size_t index = trial->question.change_count; index-- > 0;) {
        const ft_work_change *change = &trial->question.changes[index];
        if (change->balances) {
            tui_write(&pen, TUI_PLAIN, "; even %s", change->name);
        } else {
            tui_write(&pen, TUI_PLAIN, "; %g× %s", change->speedup, change->name);
        }
    }
    return trial->task.running;
}

void tui_trial_end(tui_trial *trial)
{
    stop(trial);
    close_program(trial);
    memset(trial, 0, sizeof *trial);
}
