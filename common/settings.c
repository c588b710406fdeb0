#include "common/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/bounds.h"
#include "common/suggestion.h"
#include "common/text.h"

enum {
    CONFIG_VERSION = 2,
    MOST_BATCH_ITEMS = 1 << 30
};

static const char *const BALANCERS[] = {"central", "decentral", "none", NULL};
static const char *const PLANS[] = {"refine", "classic", NULL};

static int parse_whole(const char *text, double *value, ft_error *error)
{
    if (ft_parse_number(text, value, error) != 0) {
        return -1;
    }
    return *value == floor(*value) ? 0 : ft_fail(error, "'%.60s' is not a whole number", text);
}

static int parse_switch(const char *text, double *value, ft_error *error)
{
    *value = ft_text_is_one_of(text, "1 yes true on");
    if (*value == 0 && !ft_text_is_one_of(text, "0 no false off")) {
        return ft_fail(error, "'%.60s' is neither 0 nor 1", text);
    }
    return 0;
}

const ft_setting ft_setting_table[FT_SETTING_COUNT] = {
    [FT_SETTING_THRESHOLD] = {"JOBS_LEFT_THRESHOLD",
                              "seconds of total load below which nothing is balanced", FT_AUTO, 0,
                              INFINITY, NULL, ft_parse_duration},
    [FT_SETTING_RATIO] = {"JOBS_DIFFERENCE_RATIO",
                          "(H1-H2)/H1 that two ranks' loads must exceed for work to move", FT_AUTO,
                          0, 1, NULL, ft_parse_fraction},
    [FT_SETTING_BALANCER] = {"FRAGTUNE_BALANCER", "who decides what moves", FT_BALANCER_CENTRAL, 0,
                             FT_BALANCER_NONE, BALANCERS, NULL},
    [FT_SETTING_PLAN] = {"FRAGTUNE_PLAN", "how the central balancer chooses its moves",
                         FT_PLAN_REFINE, 0, FT_PLAN_CLASSIC, PLANS, NULL},
    [FT_SETTING_WORKERS] = {"FRAGTUNE_WORKERS", "worker threads per rank", 1, 1, FT_MAX_WORKERS,
                            NULL, parse_whole},
    [FT_SETTING_MAP_BATCH] = {"FRAGTUNE_MAP_BATCH", "items in each batch of a map", FT_AUTO, 1,
                              MOST_BATCH_ITEMS, NULL, parse_whole},
    [FT_SETTING_QUIET] = {"FRAGTUNE_QUIET", "1 silences the runtime's advice on stderr", 0, 0, 1,
                          NULL, parse_switch},
};

double ft_settings_value(const ft_settings *settings, ft_setting_id id)
{
    const double values[FT_SETTING_COUNT] = {
        [FT_SETTING_THRESHOLD] = settings->threshold_s,
        [FT_SETTING_RATIO] = settings->ratio,
        [FT_SETTING_BALANCER] = settings->balancer,
        [FT_SETTING_PLAN] = settings->plan,
        [FT_SETTING_WORKERS] = settings->workers,
        [FT_SETTING_QUIET] = settings->quiet,
        [FT_SETTING_MAP_BATCH] = settings->batch_items != 0 ? settings->batch_items : FT_AUTO,
    };
    return values[id];
}

static bool is_auto(const ft_setting *setting, double value)
{
    return value == FT_AUTO && setting->default_value == FT_AUTO;
}

bool ft_settings_is_auto(const ft_settings *settings, ft_setting_id id)
{
    return is_auto(&ft_setting_table[id], ft_settings_value(settings, id));
}

ft_parameters ft_settings_in_force(const ft_settings *settings)
{
    return (ft_parameters){settings->threshold_s == FT_AUTO ? settings->learned.threshold_s
                                                            : settings->threshold_s,
                           settings->ratio == FT_AUTO ? settings->learned.ratio : settings->ratio};
}

static void store(ft_settings *settings, ft_setting_id id, double value)
{
    switch (id) {
    case FT_SETTING_THRESHOLD:
        settings->threshold_s = value;
        break;
    case FT_SETTING_RATIO:
        settings->ratio = value;
        break;
    case FT_SETTING_BALANCER:
        settings->balancer = (ft_balancer_kind)value;
        break;
    case FT_SETTING_PLAN:
        settings->plan = (ft_plan_kind)value;
        break;
    case FT_SETTING_WORKERS:
        settings->workers = (int)value;
        break;
    case FT_SETTING_MAP_BATCH:
        settings->batch_items = value == FT_AUTO ? 0 : (int)value;
        break;
    case FT_SETTING_QUIET:
        settings->quiet = value != 0;
        break;
    case FT_SETTING_COUNT:
        break;
    }
}

ft_settings ft_settings_default(void)
{
    ft_settings settings = {.learned = {.threshold_s = 0, .ratio = 0.05}};
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        store(&settings, id, ft_setting_table[id].default_value);
    }
    return settings;
}

ft_settings ft_settings_study(void)
{
    ft_settings settings = ft_settings_default();
    settings.threshold_s = 5;
    settings.ratio = 0.5;
    return settings;
}

ft_settings ft_settings_from_recording(ft_settings recorded, int workers, bool is_changed)
{
    recorded.workers = workers;
    if (is_changed && recorded.balancer == FT_BALANCER_NONE) {
        recorded.balancer = ft_settings_default().balancer;
    }
    return recorded;
}

ft_setting_id ft_setting_find(const char *key)
{
    ft_setting_id id = 0;
    while (id < FT_SETTING_COUNT && strcasecmp(key, ft_setting_table[id].key) != 0) {
        id++;
    }
    return id;
}

const char *ft_balancer_name(ft_balancer_kind balancer)
{
    return (unsigned)balancer <= FT_BALANCER_NONE ? BALANCERS[balancer] : "unknown";
}

const char *ft_plan_name(ft_plan_kind plan)
{
    return (unsigned)plan <= FT_PLAN_CLASSIC ? PLANS[plan] : "unknown";
}

ft_formatted ft_settings_text(const ft_settings *settings, ft_setting_id id)
{
    const ft_setting *setting = &ft_setting_table[id];
    double value = ft_settings_value(settings, id);
    ft_formatted result = ft_format_number(value);
    if (setting->choices && value >= 0 && value <= setting->most) {
        snprintf(result.text, sizeof result.text, "%s", setting->choices[(size_t)value]);
    } else if (is_auto(setting, value)) {
        snprintf(result.text, sizeof result.text, "auto");
    }
    return result;
}

static int check_range(const ft_setting *setting, double value, ft_error *error)
{
    if (isfinite(value) && value >= setting->least && value <= setting->most) {
        return 0;
    }
    if (isinf(setting->most)) {
        return ft_fail(error, "%s is %g, but must be finite and at least %g", setting->key, value,
                       setting->least);
    }
    return ft_fail(error, "%s is %.15g, but must lie between %g and %g", setting->key, value,
                   setting->least, setting->most);
}

int ft_settings_check(const ft_settings *settings, ft_error *error)
{
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        if (!ft_settings_is_auto(settings, id) &&
            check_range(&ft_setting_table[id], ft_settings_value(settings, id), error) != 0) {
            return -1;
        }
    }
    return 0;
}

static int parse_value(const ft_setting *setting, const char *text, double *value, ft_error *error)
{
    if (setting->choices) {
        size_t index = 0;
        int status = ft_text_choose(text, setting->choices, &index, error);
        *value = (double)index;
        return status == 0 ? 0 : ft_fail_within(error, "%s", setting->key);
    }
    bool takes_auto = setting->default_value == FT_AUTO;
    if (takes_auto && ft_text_is_one_of(text, "auto")) {
        *value = FT_AUTO;
        return 0;
    }
    bool negative = ft_parse_number(text, value, NULL) == 0 && *value < 0;
    if (!negative && setting->parse(text, value, error) != 0) {
        ft_suggestion suggestion = {.word = text};
        if (takes_auto) {
            ft_suggestion_offer(&suggestion, "auto");
        }
        ft_suggestion_append(&suggestion, error);
        return ft_fail_within(error, "%s", setting->key);
    }
    return check_range(setting, *value, error);
}

ft_suggestion ft_setting_suggest(const char *key)
{
    ft_suggestion suggestion = {.word = key};
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        ft_suggestion_offer(&suggestion, ft_setting_table[id].key);
    }
    return suggestion;
}

int ft_settings_set(ft_settings *settings, const char *key, const char *value, ft_error *error)
{
    ft_setting_id id = ft_setting_find(key);
    if (id == FT_SETTING_COUNT) {
        ft_suggestion suggestion = ft_setting_suggest(key);
        ft_error_set(error, "there is no setting %.60s%s", key,
                     suggestion.nearest ? "" : "; 'fragtune help settings' lists them");
        ft_suggestion_append(&suggestion, error);
        return -1;
    }
    double number = 0;
    if (parse_value(&ft_setting_table[id], value, &number, error) != 0) {
        return -1;
    }
    store(settings, id, number);
    return 0;
}

int ft_settings_assign(ft_settings *settings, const char *assignment, ft_error *error)
{
    char *key = strdup(assignment);
    if (!key) {
        return ft_fail_memory(error);
    }
    char *value = key;
    strsep(&value, "=");
    int status = value ? ft_settings_set(settings, ft_text_trim(key), ft_text_trim(value), error)
                       : ft_fail(error, "'%.60s' is not KEY=value", assignment);
    free(key);
    return status;
}

/* Whether the key is one of ours or a slip for one, as against another program's variable. */
static bool is_meant_as_setting(const char *key)
{
    enum {
        MOST_SLIPS = 4
    };
    ft_suggestion suggestion = ft_setting_suggest(key);
    bool has_our_prefix = strncasecmp(key, "JOBS_", strlen("JOBS_")) == 0 ||
                          strncasecmp(key, "FRAGTUNE_", strlen("FRAGTUNE_")) == 0;
    return has_our_prefix || (suggestion.nearest && suggestion.distance <= MOST_SLIPS);
}

static int check_version(const char *text, ft_error *error)
{
    double version = 0;
    if (parse_whole(text, &version, NULL) != 0 || version < 1) {
        return ft_fail(error, "%s is '%.60s', which is no version", FT_CONFIG_VERSION_KEY, text);
    }
    if (version > CONFIG_VERSION) {
        return ft_fail(error,
                       "the file is of version %g, and this fragtune reads up to %d; use a newer "
                       "fragtune, or tune again",
                       version, CONFIG_VERSION);
    }
    return 0;
}

static int apply_line(ft_settings *settings, const ft_assignment *line, ft_error *error)
{
    if (strcasecmp(line->key, FT_CONFIG_VERSION_KEY) == 0) {
        return check_version(line->value, error);
    }
    return is_meant_as_setting(line->key) ? ft_settings_set(settings, line->key, line->value, error)
                                          : 0;
}

int ft_settings_apply(ft_settings *settings, const ft_assignments *list, const char *name,
                      ft_error *error)
{
    ft_settings changed = *settings;
    for (size_t i = 0; i < list->count; i++) {
        const ft_assignment *line = &list->items[i];
        if (apply_line(&changed, line, error) != 0) {
            return ft_fail_within(error, "%s:%zu", name, line->line_number);
        }
    }
    *settings = changed;
    return 0;
}

int ft_settings_read(ft_settings *settings, const char *path, ft_error *error)
{
    ft_assignments list = {0};
    int status = ft_assignments_read(&list, path, error);
    if (status == 0) {
        status = ft_settings_apply(settings, &list, path, error);
    }
    ft_assignments_free(&list);
    return status;
}

int ft_settings_read_environment(ft_settings *settings, ft_error *error)
{
    const char *path = getenv(FT_CONFIG_VARIABLE);
    if (path && *path && ft_settings_read(settings, path, error) != 0) {
        return -1;
    }
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        const char *key = ft_setting_table[id].key;
        const char *value = getenv(key);
        if (value && *value && ft_settings_set(settings, key, value, error) != 0) {
            return ft_fail_within(error, "in the environment");
        }
    }
    return 0;
}

void ft_settings_write_version(FILE *stream)
{
    fprintf(stream, "%s=%d\n", FT_CONFIG_VERSION_KEY, CONFIG_VERSION);
}

void ft_settings_write(FILE *stream, const ft_settings *settings, ft_setting_id id)
{
    fprintf(stream, "# %s\n", ft_setting_table[id].help);
    ft_assignment_write(stream, ft_setting_table[id].key, ft_settings_text(settings, id).text);
}
