/* Whatever a settings file holds, the settings that it yields are in range. */
#include <stdlib.h>

#include "common/settings.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/text_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ft_error error;
    ft_text_file file;
    if (decode_text(&file, "fuzz", data, size, &error) != 0) {
        return 0;
    }
    ft_assignments list = {0};
    ft_settings settings = ft_settings_default();
    if (ft_assignments_parse(&list, &file, "fuzz", &error) == 0 &&
        ft_settings_apply(&settings, &list, "fuzz", &error) == 0 &&
        ft_settings_check(&settings, &error) != 0) {
        abort();
    }
    ft_assignments_free(&list);
    ft_text_file_free(&file);
    return 0;
}
