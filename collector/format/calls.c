#include "collector/format/calls.h"

const ft_call_info ft_calls[FT_CALL_COUNT] = {
#define CALL(Name, name, KIND, ...) {"MPI_" #Name, FT_KIND_##KIND},
#include "collector/format/call_table.h"
#undef CALL
};
