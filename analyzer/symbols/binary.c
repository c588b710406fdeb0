#include "analyzer/symbols/binary.h"

#include "common/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Paths come from traces and binaries, and opening a pipe would hang. */
static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static int open_if_checksum_is(const char *path, uint32_t wanted)
{
    int file = path && is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    uLong checksum = 0;
    unsigned char bytes[1 << 16];
    for (ssize_t count = 0; file >= 0 && (count = read(file, bytes, sizeof bytes)) > 0;) {
        checksum = crc32(checksum, bytes, (uInt)count);
    }
    if (file >= 0 && checksum != wanted) {
        close(file);
        return -1;
    }
    return file;
}

/* By build id, and then by .gnu_debuglink in the places where GDB looks. libdw's standard search
 * would also ask a debuginfod server, which a compute node waits for in vain. */
static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int file =
        dwfl_build_id_find_debuginfo(module, context, name, base, path, link, checksum, found);
    const char *slash = path ? strrchr(path, '/') : NULL;
    for (size_t index = 0; index < FT_COUNT_OF(places) && file < 0 && link && slash; index++) {
        char *candidate = ft_text_format("%s%.*s/%s%s", places[index][0], (int)(slash - path), path,
                                         places[index][1], link);
        file = checksum != 0 ? open_if_checksum_is(candidate, checksum) : -1;
        if (file >= 0) {
            *found = candidate;
        } else {
            free(candidate);
        }
    }
    return file;
}

static bool has_build_id(Dwfl_Module *file, const char *hex)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    int size = dwfl_module_build_id(file, &bytes, &address);
    bool is_same = size > 0 && strlen(hex) == 2 * (size_t)size;
    for (size_t index = 0; is_same && index < (size_t)size; index++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bytes[index]);
        is_same = memcmp(digits, hex + 2 * index, 2) == 0;
    }
    return is_same;
}

static void list_symbols(ft_binary *binary)
{
    int count = dwfl_module_getsymtab(binary->file);
    for (int index = 1; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(binary->file, index, &symbol, &start, &section, NULL, NULL);
        if (name && name[0] && section != SHN_UNDEF && symbol.st_size > 0 &&
            GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            (void)ft_array_push(
                &binary->symbols,
                (ft_extent){.start = start, .end = start + symbol.st_size, .name = name});
        }
    }
    ft_extents_sort(&binary->symbols);
}

bool ft_binary_open(ft_binary *binary, const char *path, const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    *binary = (ft_binary){.session = is_regular_file(path) ? dwfl_begin(&callbacks) : NULL};
    if (!binary->session) {
        return false;
    }
    binary->file = dwfl_report_elf(binary->session, path, path, -1, 0, true);
    dwfl_report_end(binary->session, NULL, NULL);
    if (!binary->file || (build_id[0] && !has_build_id(binary->file, build_id))) {
        return false;
    }
    list_symbols(binary);
    return true;
}

void ft_binary_close(ft_binary *binary)
{
    ft_array_free(&binary->symbols);
    dwfl_end(binary->session);
}

/* .eh_frame_hdr is three words, and then a pair for each function: its start and its entry. */
static uint64_t search_unwind_index(Elf *elf, const GElf_Phdr *segment, uint64_t address)
{
    Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset,
                                          segment->p_filesz / 4 * 4, ELF_T_SWORD);
    size_t count = data && data->d_size >= 12 ? (data->d_size - 12) / 8 : 0;
    const int32_t *pairs = count > 0 ? (const int32_t *)data->d_buf + 3 : NULL;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pairs[2 * middle] <= (int64_t)(address - segment->p_vaddr)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? segment->p_vaddr + (uint64_t)(int64_t)pairs[2 * low - 2] : address;
}

uint64_t ft_binary_function(const ft_binary *binary, uint64_t address, const char **symbol)
{
    const ft_extent *found = ft_extents_find(&binary->symbols, address);
    *symbol = found ? found->name : NULL;
    if (found) {
        return found->start;
    }
    Elf *elf = dwfl_module_getelf(binary->file, &(GElf_Addr){0});
    GElf_Phdr segment;
    for (int index = 0; elf && gelf_getphdr(elf, index, &segment); index++) {
        if (segment.p_type == PT_GNU_EH_FRAME) {
            return search_unwind_index(elf, &segment, address);
        }
    }
    return address;
}

bool ft_binary_is_stub(const ft_binary *binary, uint64_t address)
{
    Elf *elf = dwfl_module_getelf(binary->file, &(GElf_Addr){0});
    size_t names = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf && elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
            address - header.sh_addr < header.sh_size) {
            const char *name = elf_strptr(elf, names, header.sh_name);
            return name && strncmp(name, ".plt", 4) == 0;
        }
    }
    return false;
}
