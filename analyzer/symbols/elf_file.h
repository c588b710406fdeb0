/* Reads the build id and the function symbols of an ELF file for this machine, without a library.
 * The file is untrusted. */
#ifndef FRAGTUNE_ANALYZER_SYMBOLS_ELF_FILE_H
#define FRAGTUNE_ANALYZER_SYMBOLS_ELF_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const unsigned char *bytes; /* NULL if it is not open */
    size_t size;
} ft_elf_file;

/* False if it is no regular file, or no such ELF file. */
bool ft_elf_open(ft_elf_file *file, const char *path);
void ft_elf_close(ft_elf_file *file);

/* Whether its build id is this one, in lower-case hex. */
bool ft_elf_has_build_id(const ft_elf_file *file, const char *build_id);

/* The function that holds the address, or NULL. A stripped file still names those it exports. */
const char *ft_elf_function_at(const ft_elf_file *file, uint64_t address);

#endif
