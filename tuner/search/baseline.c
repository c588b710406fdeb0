#include "tuner/search/baseline.h"

#include <string.h>

#include "common/text.h"
#include "launch/run_variables.h"

int ft_baseline_read(ft_assignments *baseline, const ft_space *space, const char *config_path,
                     const ft_warnings *warnings, ft_error *error)
{
    if (ft_run_variables(baseline, config_path, warnings, error) != 0) {
        return -1;
    }
    for (size_t i = 0; i < space->count; i++) {
        const char *name = space->parameters[i].name;
        const char *value = getenv(name);
        if (value && *value && !ft_assignments_find(baseline, name) &&
            ft_assignments_add(baseline, name, value) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

/* As `-x NAME=1`, `env NAME=1` or, for OMPI_MCA_name, `--mca name 1` do. */
static bool sets_variable(const char *previous, const char *word, const char *name)
{
    static const char MCA_PREFIX[] = "OMPI_MCA_";
    if (ft_text_is_one_of(previous, "-mca --mca -gmca --gmca")) {
        return strncmp(name, MCA_PREFIX, strlen(MCA_PREFIX)) == 0 &&
               strcmp(name + strlen(MCA_PREFIX), word) == 0;
    }
    return ft_text_is_one_of(previous, "-x env") && strncmp(word, name, strlen(name)) == 0 &&
           word[strlen(name)] == '=';
}

int ft_baseline_check_command(const ft_space *space, char *const *command, ft_error *error)
{
    for (char *const *word = command; word[0] && word[1]; word++) {
        for (size_t i = 0; i < space->count; i++) {
            const char *name = space->parameters[i].name;
            if (sets_variable(word[0], word[1], name)) {
                return ft_fail(
                    error, "'%s %s' in the command would override every trial's %s; take it out",
                    word[0], word[1], name);
            }
        }
    }
    return 0;
}
