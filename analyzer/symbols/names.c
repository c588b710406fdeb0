#include "analyzer/symbols/names.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, which has no C header for it. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

/* Cuts the last parentheses off "f(int) const", and so keeps those of "operator()". */
static void drop_parameters(char *name)
{
    int depth = 0;
    for (char *letter = strrchr(name, ')'); letter && letter > name; letter--) {
        depth += (*letter == ')') - (*letter == '(');
        if (depth == 0) {
            *letter = '\0';
            return;
        }
    }
}

/* An instance of a template starts with its result type, as in "void solve<3>". */
static const char *skip_result_type(const char *name)
{
    const char *start = name;
    int depth = 0;
    if (!name[0] || name[strlen(name) - 1] != '>') {
        return name;
    }
    for (const char *letter = name; *letter; letter++) {
        if (depth == 0 && strncmp(letter, "operator", strlen("operator")) == 0) {
            break;
        }
        depth += (strchr("<({[", *letter) != NULL) - (strchr(">)}]", *letter) != NULL);
        start = depth == 0 && *letter == ' ' && strncmp(letter, " const::", 8) != 0 ? letter + 1
                                                                                    : start;
    }
    return start;
}

static void drop_all(char *name, const char *part)
{
    for (char *found = NULL; (found = strstr(name, part));) {
        memmove(found, found + strlen(part), strlen(found) - strlen(part) + 1);
    }
}

/* GNU Fortran calls a module's procedure __MODULE_MOD_NAME, and Intel's MODULE_mp_NAME_. */
static bool name_module_procedure(const char *symbol, char *name, size_t size)
{
    size_t length = strlen(symbol);
    const char *gnu = strncmp(symbol, "__", 2) == 0 ? strstr(symbol, "_MOD_") : NULL;
    const char *intel = length > 0 && symbol[length - 1] == '_' ? strstr(symbol, "_mp_") : NULL;
    if (gnu && gnu > symbol + 2) {
        snprintf(name, size, "%.*s::%s", (int)(gnu - symbol - 2), symbol + 2,
                 gnu + strlen("_MOD_"));
        return true;
    }
    if (intel && intel > symbol && intel[strlen("_mp_")] != 0) {
        const char *procedure = intel + strlen("_mp_");
        snprintf(name, size, "%.*s::%.*s", (int)(intel - symbol), symbol,
                 (int)strlen(procedure) - 1, procedure);
        return true;
    }
    return false;
}

void ft_name_function(const char *symbol, char *name, size_t size)
{
    /* The compiler's copies of a function, such as f.cold and f.constprop.0, are that function. */
    char *plain = strndup(symbol, symbol[0] ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *demangled =
        plain && strncmp(plain, "_Z", 2) == 0 ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    if (demangled) {
        drop_parameters(demangled);
        drop_all(demangled, "(anonymous namespace)::");
        drop_all(demangled, "[abi:cxx11]");
        snprintf(name, size, "%s", skip_result_type(demangled));
    } else if (!name_module_procedure(plain ? plain : symbol, name, size)) {
        snprintf(name, size, "%s", plain ? plain : symbol);
    }
    free(demangled);
    free(plain);
}
