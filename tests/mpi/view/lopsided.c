/* view_lopsided FOLDER RANKS STEPS [REGION]: writes the traces of the made-up run. */
#include <stdio.h>

#include "common/bounds.h"
#include "common/units.h"
#include "tests/unit/lopsided_run.h"

int main(int argc, char **argv)
{
    ft_error error = {"usage: view_lopsided FOLDER RANKS STEPS [REGION]"};
    int64_t ranks = 0;
    int64_t steps = 0;
    if (argc < 4 || ft_parse_integer(argv[2], 1, FT_MAX_RANKS, &ranks, &error) != 0 ||
        ft_parse_integer(argv[3], 0, INT32_MAX, &steps, &error) != 0 ||
        lopsided_run_write(argv[1], (uint32_t)ranks, (uint32_t)steps, argv[4], &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
