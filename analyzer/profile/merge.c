#include "analyzer/profile/merge.h"

int ft_merge(const char *trace_directory, const char *output_path, const ft_warnings *warnings,
             ft_merge_result *result, ft_error *error)
{
    (void)output_path, (void)warnings, (void)result;
    return ft_fail(error, "%s: this build cannot merge traces", trace_directory);
}
