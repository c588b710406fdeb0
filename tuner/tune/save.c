#include "common/output_file.h"
#include "common/utf8.h"
#include "tuner/tune/tune.h"

bool ft_tune_states(const ft_tuning *tuning, const ft_settings *settings, ft_setting_id id)
{
    return id <= FT_SETTING_PLAN || (id == FT_SETTING_WORKERS && tuning->states_workers) ||
           (id == FT_SETTING_MAP_BATCH && settings->batch_items > 0);
}

int ft_tune_save(const ft_tuning *tuning, const ft_settings *settings, const char *comment,
                 const char *path, ft_error *error)
{

    ft_output_file output;
    if (ft_output_open(&output, path, error) != 0) {
        return -1;
    }
    if (comment) {
        /* A line break in a profile's name would end the comment, and a shell may source this. */
        char line[2 * FT_TUNE_TEXT_CAPACITY];
        fprintf(output.stream, "# %s\n\n", ft_text_sanitize(line, sizeof line, comment));
    }
    ft_settings_write_version(output.stream);
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        if (ft_tune_states(tuning, settings, id)) {
            ft_settings_write(output.stream, settings, id);
        }
    }
    return ft_output_commit(&output, error);
}
