#include "tests/fuzz/job_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_job_list(FT_JOBS_SACCT_JSON, data, size);
    return 0;
}
