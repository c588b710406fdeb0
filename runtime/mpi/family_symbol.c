/* The symbol that <fragtune/runtime.h> refers to,
 * so that the linker refuses the other MPI family. */
#include "fragtune/runtime.h"

void FRAGTUNE_FAMILY_(void)
{
}
