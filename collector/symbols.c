#include "collector/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "common/array.h"

typedef FT_ARRAY(char *) path_list;

static int add_path(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    path_list *paths = context;
    char *path = module->dlpi_name[0] != 0 ? strdup(module->dlpi_name) : NULL;
    if (path != NULL && ft_array_push(paths, path) != 0) {
        free(path);
    }
    return 0;
}

bool ft_is_in_collector(const void *address)
{
    static const char anchor;
    Dl_info ours;
    Dl_info theirs;
    return dladdr(&anchor, &ours) != 0 && dladdr(address, &theirs) != 0 &&
           ours.dli_fbase == theirs.dli_fbase;
}

/* The libraries are listed first: to open one while the loader walks its list could deadlock. */
static void *search_loaded_libraries(const char *name)
{
    path_list paths = {0};
    dl_iterate_phdr(add_path, &paths);
    void *found = NULL;
    for (size_t i = 0; i < paths.count; i++) {
        void *library = found == NULL ? dlopen(paths.items[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library != NULL) {
            void *symbol = dlsym(library, name);
            if (symbol != NULL && !ft_is_in_collector(symbol)) {
                found = symbol; /* the library stays open, so that the address stays good */
            } else {
                dlclose(library);
            }
        }
        free(paths.items[i]);
    }
    ft_array_free(&paths);
    dlerror();
    return found;
}

ft_function *ft_find_function(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    if (symbol == NULL) {
        symbol = search_loaded_libraries(name);
    }
    ft_function *function = NULL;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

void *ft_find_variable(const char *name)
{
    /* The executable comes first, as it may hold its own copy. */
    void *symbol = dlsym(RTLD_DEFAULT, name);
    return symbol != NULL ? symbol : search_loaded_libraries(name);
}
