#include "collector/other_tools.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

#include "collector/symbols.h"
#include "trace/calls.h"

bool ft_has_tool_ahead;

static struct {
    uintptr_t start;
    uintptr_t size;
} runtime_code;

bool ft_is_in_runtime(const void *caller)
{
    return (uintptr_t)caller - runtime_code.start < runtime_code.size;
}

static int find_runtime(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    bool is_runtime = strstr(module->dlpi_name, "/libfragtune.so") ||
                      strstr(module->dlpi_name, "/libfragtune-mpich.so");
    for (size_t i = 0; is_runtime && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            runtime_code.start = module->dlpi_addr + segment->p_vaddr;
            runtime_code.size = segment->p_memsz;
        }
    }
    return is_runtime;
}

void ft_find_runtime(void)
{
    dl_iterate_phdr(find_runtime, NULL);
}

void ft_find_other_tools(void)
{
    ft_find_runtime();
    for (size_t call = 0; call < FT_CALL_COUNT && !ft_has_tool_ahead; call++) {
        const void *first = dlsym(RTLD_DEFAULT, ft_calls[call].name);
        ft_has_tool_ahead = first != NULL && !ft_is_in_collector(first);
    }
}
