#include "trace/calls.h"

const ft_call_info ft_calls[FT_CALL_COUNT] = {
#define CALL(Name, name, KIND, ...) {"MPI_" #Name, FT_KIND_##KIND},
#include "trace/call_table.h"
#undef CALL
};
