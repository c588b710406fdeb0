#include "launch/preload.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "launch/programs.h"
#include "trace/variables.h"

/* Parts of the real paths of launchers, and of the names of libraries. */
static const struct {
    const char *text;
    ft_mpi_family family;
} SIGNS[] = {
    {"/orterun", FT_OPEN_MPI},     {"/prterun", FT_OPEN_MPI},    {"libmpi.so.40", FT_OPEN_MPI},
    {"libopen-pal.", FT_OPEN_MPI}, {"/mpiexec.hydra", FT_MPICH}, {"libmpich.", FT_MPICH},
    {"libmpi.so.12", FT_MPICH},
};

static ft_mpi_family find_sign(const char *text)
{
    for (size_t i = 0; i < FT_COUNT_OF(SIGNS); i++) {
        if (strstr(text, SIGNS[i].text) != NULL) {
            return SIGNS[i].family;
        }
    }
    return FT_UNKNOWN_MPI;
}

static bool is_elf(const char *path)
{
    char magic[SELFMAG];
    FILE *file = fopen(path, "re");
    bool elf = file != NULL && fread(magic, sizeof magic, 1, file) == 1 &&
               memcmp(magic, ELFMAG, sizeof magic) == 0;
    if (file != NULL) {
        fclose(file);
    }
    return elf;
}

/* Only the loader knows which libraries a program gets, through other libraries too. */
static ft_mpi_family ask_loader(const char *path)
{
    char *command = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&command, &size);
    if (text == NULL) {
        return FT_UNKNOWN_MPI;
    }
    fputs("ldd 2>/dev/null ", text);
    ft_text_write_shell_word(text, path);
    /* NOLINTNEXTLINE(cert-env33-c): the one word from outside is quoted */
    FILE *listing = fclose(text) == 0 ? popen(command, "re") : NULL;
    free(command);
    ft_mpi_family family = FT_UNKNOWN_MPI;
    char line[1024];
    while (listing != NULL && fgets(line, sizeof line, listing) != NULL) {
        family = family == FT_UNKNOWN_MPI ? find_sign(line) : family;
    }
    if (listing != NULL) {
        pclose(listing);
    }
    return family;
}

static ft_mpi_family judge_word(const char *word)
{
    char *path = word[0] != '-' ? ft_find_program(word) : NULL;
    /* mpirun also finds a program in the working folder. */
    path = path == NULL && access(word, X_OK) == 0 ? realpath(word, NULL) : path;
    ft_mpi_family family = path != NULL ? find_sign(path) : FT_UNKNOWN_MPI;
    if (path != NULL && family == FT_UNKNOWN_MPI && is_elf(path)) {
        family = ask_loader(path);
    }
    free(path);
    return family;
}

ft_mpi_family ft_guess_mpi_family(char *const *command)
{
    for (char *const *word = command; *word != NULL; word++) {
        ft_mpi_family family = judge_word(*word);
        if (family != FT_UNKNOWN_MPI) {
            return family;
        }
    }
    return judge_word("mpirun");
}

static int add_library(ft_assignments *entries, const char *folder, const char *name,
                       const char *path, ft_error *error)
{
    if (access(path, R_OK) != 0) {
        return ft_fail_errno(error, "the collector is missing from this installation: %s", path);
    }
    if (strpbrk(folder, ":;") != NULL) {
        return ft_fail(error, "%s cannot be preloaded, as its path holds ':' or ';'; move fragtune",
                       path);
    }
    /* LD_PRELOAD splits at spaces and has no quoting, but LD_LIBRARY_PATH takes them. */
    bool has_space = strchr(folder, ' ') != NULL;
    if (ft_assignments_add(entries, "LD_PRELOAD", has_space ? name : path) != 0 ||
        (has_space && ft_assignments_add(entries, "LD_LIBRARY_PATH", folder) != 0)) {
        return ft_fail_memory(error);
    }
    /* AddressSanitizer would end a program that has any library before its own, lest that replace
     * malloc. The collector does not. */
    return ft_assignments_add(entries, "ASAN_OPTIONS", "verify_asan_link_order=0") == 0
               ? 0
               : ft_fail_memory(error);
}

int ft_preload_collector(ft_assignments *entries, const char *prefix, ft_mpi_family family,
                         ft_error *error)
{
    char *folder = ft_text_format("%s/lib", prefix);
    char *for_mpich = ft_text_format("%s/lib/%s", prefix, FT_MPICH_COLLECTOR_FILE);
    /* Without a second build, the first may be for MPICH; if it is not, it says so itself. */
    bool second = family == FT_MPICH && for_mpich != NULL && access(for_mpich, F_OK) == 0;
    const char *name = second ? FT_MPICH_COLLECTOR_FILE : FT_COLLECTOR_FILE;
    char *path = ft_text_format("%s/lib/%s", prefix, name);
    int status = folder != NULL && for_mpich != NULL && path != NULL
                     ? add_library(entries, folder, name, path, error)
                     : ft_fail_memory(error);
    free(path);
    free(for_mpich);
    free(folder);
    return status;
}
