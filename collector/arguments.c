#include "collector/arguments.h"

#include "collector/describe.h"
#include "collector/each.h"

_Static_assert(FT_ROLE_LIMIT <= 64, "roles are bits of a word");
_Static_assert(sizeof(MPI_Fint) == sizeof(int), "Fortran's integers are read as C's");

/* A row with the wrong number of parameters fails to compile against mpi.h. */
#define ANY_VALUE(role, following) 0
#define LIFECYCLE_CALL(...)
#define CALL(Name, name, KIND, describer, ...) \
    _Static_assert(sizeof(MPI_##Name(FT_EACH(ANY_VALUE, __VA_ARGS__))) == sizeof(int), #Name);
#include "collector/format/call_table.h"
#undef CALL

ft_signature ft_signatures[FT_CALL_COUNT];

static const struct {
    void (*describe)(ft_interception *call);
    uint8_t roles[14]; /* ends with FT_ROLE_none */
} ROWS[FT_CALL_COUNT] = {
#define ROLE(role, following) FT_ROLE_##role
#define CALL(Name, name, KIND, describer, ...) \
    {ft_describe_##describer, {FT_EACH(ROLE, __VA_ARGS__)}},
#include "collector/format/call_table.h"
#undef CALL
};

void ft_signatures_set_up(void)
{
    for (size_t call = 0; call < FT_CALL_COUNT; call++) {
        ft_signature *signature = &ft_signatures[call];
        signature->describe = ROWS[call].describe;
        for (uint8_t position = 0; ROWS[call].roles[position] != FT_ROLE_none; position++) {
            signature->roles |= UINT64_C(1) << ROWS[call].roles[position];
            signature->positions[ROWS[call].roles[position]] = position;
        }
    }
}
