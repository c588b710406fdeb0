/* The runtime's settings: one table of names, ranges and help for the runtime, tuner and manual. */
#ifndef FRAGTUNE_COMMON_SETTINGS_H
#define FRAGTUNE_COMMON_SETTINGS_H

#include <stdbool.h>
#include <stdio.h>

#include "common/assignments.h"
#include "common/error.h"
#include "common/suggestion.h"
#include "common/units.h"

/* Names the settings file. */
#define FT_CONFIG_VARIABLE "FRAGTUNE_CONFIG"

/* In a settings file, its format. A file without this key is of version 1. */
#define FT_CONFIG_VERSION_KEY "FRAGTUNE_CONFIG_VERSION"

/* The value of a setting that the runtime chooses during the run. Traces store this number. */
#define FT_AUTO (-1.0)

/* Traces and profiles store these numbers. */
typedef enum ft_balancer_kind {
    FT_BALANCER_CENTRAL,
    FT_BALANCER_DECENTRAL,
    FT_BALANCER_NONE,
} ft_balancer_kind;

typedef enum ft_plan_kind {
    FT_PLAN_REFINE,
    FT_PLAN_CLASSIC,
} ft_plan_kind;

/* The central balancer's two parameters, as numbers. */
typedef struct ft_parameters {
    double threshold_s;
    double ratio;
} ft_parameters;

/* Holds no pointer, so it can be broadcast as bytes. */
typedef struct ft_settings {
    double threshold_s;    /* or FT_AUTO */
    double ratio;          /* or FT_AUTO */
    ft_parameters learned; /* what FT_AUTO stood for in a run, or else what it starts from */
    ft_balancer_kind balancer;
    ft_plan_kind plan;
    int workers;
    int batch_items; /* of a map; 0 is auto */
    bool quiet;
} ft_settings;

typedef enum ft_setting_id {
    FT_SETTING_THRESHOLD,
    FT_SETTING_RATIO,
    FT_SETTING_BALANCER,
    FT_SETTING_PLAN,
    FT_SETTING_WORKERS,
    FT_SETTING_MAP_BATCH,
    FT_SETTING_QUIET,
    FT_SETTING_COUNT,
} ft_setting_id;

typedef struct ft_setting {
    const char *key;
    const char *help;
    double default_value; /* for a choice, its index; FT_AUTO where "auto" is allowed */
    double least;
    double most;
    const char *const *choices; /* ends with NULL; itself NULL for a number */
    int (*parse)(const char *text, double *value, ft_error *error); /* NULL for a choice */
} ft_setting;

extern const ft_setting ft_setting_table[FT_SETTING_COUNT];

ft_settings ft_settings_default(void);

/* The defaults, with the LuNA study's threshold of 5 s and ratio of 0.5. */
ft_settings ft_settings_study(void);

/* Each parameter as it was set or, where it is auto, as it was learned. */
ft_parameters ft_settings_in_force(const ft_settings *settings);

bool ft_settings_is_auto(const ft_settings *settings, ft_setting_id id);

/* Where a replay starts from. Whoever changes the settings of an unbalanced recording means to
 * balance, unless the change itself says otherwise. */
ft_settings ft_settings_from_recording(ft_settings recorded, int workers, bool is_changed);

/* The setting with this key in any letter case; FT_SETTING_COUNT when there is none. */
ft_setting_id ft_setting_find(const char *key);

/* The key nearest to a word that is none. */
ft_suggestion ft_setting_suggest(const char *key);

const char *ft_balancer_name(ft_balancer_kind balancer);
const char *ft_plan_name(ft_plan_kind plan);

/* A setting's value as a number (a choice's index, or FT_AUTO), and as the text that sets it. */
double ft_settings_value(const ft_settings *settings, ft_setting_id id);
ft_formatted ft_settings_text(const ft_settings *settings, ft_setting_id id);

/* Fails for a value out of range, as from a program's options or a stored profile. */
int ft_settings_check(const ft_settings *settings, ft_error *error);

/* Sets one key. An unknown key fails, with the nearest one suggested. */
int ft_settings_set(ft_settings *settings, const char *key, const char *value, ft_error *error);

/* The same for "KEY=value", as given to --set. */
int ft_settings_assign(ft_settings *settings, const char *assignment, ft_error *error);

/*
 * Applies a file's assignments; `name` is for messages. The file may also hold other programs'
 * variables, as `search` writes them. Those are passed over, unless they look like a misspelt key.
 */
int ft_settings_apply(ft_settings *settings, const ft_assignments *list, const char *name,
                      ft_error *error);
int ft_settings_read(ft_settings *settings, const char *path, ft_error *error);

/* Applies the file that FRAGTUNE_CONFIG names, if any, and then the environment. */
int ft_settings_read_environment(ft_settings *settings, ft_error *error);

/* Writes the line that a settings file begins with. */
void ft_settings_write_version(FILE *stream);

/* Writes one setting as a comment with its help, and a KEY=value line. */
void ft_settings_write(FILE *stream, const ft_settings *settings, ft_setting_id id);

#endif
