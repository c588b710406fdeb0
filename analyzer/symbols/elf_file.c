#include "analyzer/symbols/elf_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const ft_elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

/* Copies, as nothing in the file need be aligned. */
static bool read_at(const ft_elf_file *file, uint64_t offset, void *item, size_t size)
{
    if (!holds(file, offset, size)) {
        return false;
    }
    memcpy(item, file->bytes + offset, size);
    return true;
}

bool ft_elf_open(ft_elf_file *file, const char *path)
{
    *file = (ft_elf_file){0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size < sizeof(ElfW(Ehdr))) {
        return false;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED) {
        return false;
    }
    *file = (ft_elf_file){bytes, (size_t)status.st_size};
    if (memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
        file->bytes[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)) {
        ft_elf_close(file);
    }
    return file->bytes != NULL;
}

void ft_elf_close(ft_elf_file *file)
{
    if (file->bytes) {
        munmap((void *)file->bytes, file->size);
    }
    *file = (ft_elf_file){0};
}

/* False past the last one. A section that reaches outside the file is given as empty. */
static bool read_section(const ft_elf_file *file, uint64_t index, ElfW(Shdr) * section)
{
    ElfW(Ehdr) header;
    if (!read_at(file, 0, &header, sizeof header) || index >= header.e_shnum ||
        !read_at(file, header.e_shoff + index * sizeof *section, section, sizeof *section)) {
        return false;
    }
    section->sh_size = holds(file, section->sh_offset, section->sh_size) ? section->sh_size : 0;
    return true;
}

static bool equals_hex(const unsigned char *bytes, size_t size, const char *hex)
{
    if (strlen(hex) != 2 * size) {
        return false;
    }
    for (size_t index = 0; index < size; index++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bytes[index]);
        if (memcmp(digits, hex + 2 * index, 2) != 0) {
            return false;
        }
    }
    return true;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) & ~UINT64_C(3);
}

bool ft_elf_has_build_id(const ft_elf_file *file, const char *build_id)
{
    ElfW(Shdr) section;
    for (uint64_t index = 0; read_section(file, index, &section); index++) {
        ElfW(Nhdr) note;
        for (uint64_t at = section.sh_offset; section.sh_type == SHT_NOTE &&
                                              at < section.sh_offset + section.sh_size &&
                                              read_at(file, at, &note, sizeof note);) {
            at += sizeof note + padded(note.n_namesz);
            if (note.n_type == NT_GNU_BUILD_ID && holds(file, at, note.n_descsz) &&
                equals_hex(file->bytes + at, note.n_descsz, build_id)) {
                return true;
            }
            at += padded(note.n_descsz);
        }
    }
    return false;
}

static const char *search_symbols(const ft_elf_file *file, const ElfW(Shdr) * symbols,
                                  uint64_t address)
{
    ElfW(Shdr) names;
    if (!read_section(file, symbols->sh_link, &names)) {
        return NULL;
    }
    for (uint64_t index = 0; index < symbols->sh_size / sizeof(ElfW(Sym)); index++) {
        ElfW(Sym) symbol;
        memcpy(&symbol, file->bytes + symbols->sh_offset + index * sizeof symbol, sizeof symbol);
        if (address - symbol.st_value < symbol.st_size &&
            ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_name < names.sh_size) {
            const char *name = (const char *)file->bytes + names.sh_offset + symbol.st_name;
            return memchr(name, 0, names.sh_size - symbol.st_name) ? name : NULL;
        }
    }
    return NULL;
}

const char *ft_elf_function_at(const ft_elf_file *file, uint64_t address)
{
    const char *name = NULL;
    ElfW(Shdr) section;
    for (uint64_t index = 0; !name && read_section(file, index, &section); index++) {
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) {
            name = search_symbols(file, &section, address);
        }
    }
    return name;
}
