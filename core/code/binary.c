#include "core/code/binary.h"

#include "core/base/list.h"
#include "core/code/debug_sections.h"
#include "core/code/symbols.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct binary {
    const struct architecture *arch;
    char *path, *build_id;
    int fd;
    Elf *elf;
    const uint8_t *image;
    size_t image_size;
    GArray *segments; /* GElf_Phdr, the loaded ones */
    Dwarf_CFI *cfi;
    bool cfi_tried;
    GArray *frames; /* struct range, one for each entry of .eh_frame */
    struct symbols *symbols;
    GPtrArray *inflated; /* buffers that `elf` points into */
};

static char *read_build_id(Elf *elf) {
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    GString *hex = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, false);
}

static bool load(struct binary *binary, GError **error) {
    struct stat status;
    if (fstat(binary->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file; name a program or a library", binary->path);
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(binary->fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!binary->elf || !gelf_getehdr(binary->elf, &header))
        return fail(error, "%s is not an ELF file; name a compiled program or library",
                    binary->path);
    binary->arch = architecture_of_machine(header.e_machine);
    if (!binary->arch || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error,
                    "%s is built for another architecture; dodprof decodes only " ARCHITECTURE_NAMES
                    " code that is little-endian and has 64-bit pointers",
                    binary->path);
    binary->image = (const uint8_t *)elf_rawfile(binary->elf, &binary->image_size);
    binary->build_id = read_build_id(binary->elf);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(binary->segments, segment);
    return true;
}

struct binary *binary_open_fd(int fd, const char *path, GError **error) {
    SCOPED(binary) binary = g_new0(struct binary, 1);
    binary->fd = fd;
    binary->path = g_strdup(path);
    binary->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    binary->inflated = g_ptr_array_new_with_free_func(g_free);
    return load(binary, error) ? g_steal_pointer(&binary) : NULL;
}

struct binary *binary_open(const char *path, GError **error) {
    /* Without O_NONBLOCK a recording that names a FIFO would hang its reader. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0)
        return binary_open_fd(fd, path, error);
    (void)fail(error, "cannot open %s: %s; check the path", path, g_strerror(errno));
    return NULL;
}

void binary_free(struct binary *binary) {
    if (!binary)
        return;
    symbols_free(binary->symbols);
    if (binary->frames)
        g_array_unref(binary->frames);
    dwarf_cfi_end(binary->cfi);
    elf_end(binary->elf);
    g_ptr_array_unref(binary->inflated);
    close(binary->fd);
    g_array_unref(binary->segments);
    g_free(binary->build_id);
    g_free(binary->path);
    g_free(binary);
}

const struct architecture *binary_architecture(const struct binary *binary) {
    return binary->arch;
}

const char *binary_path(const struct binary *binary) {
    return binary->path;
}

const char *binary_build_id(const struct binary *binary) {
    return binary->build_id;
}

int binary_fd(const struct binary *binary) {
    return binary->fd;
}

Elf *binary_elf(const struct binary *binary) {
    return binary->elf;
}

bool binary_inflate(struct binary *binary, GError **error) {
    return debug_sections_inflate(binary->elf, binary->path, binary->inflated, error);
}

static bool is_same_version(const struct stat *a, const struct stat *b) {
    return a->st_size == b->st_size && memcmp(&a->st_mtim, &b->st_mtim, sizeof a->st_mtim) == 0;
}

int binary_snapshot(int fd, uint64_t *budget) {
    struct stat before, after;
    if (fstat(fd, &before) != 0 || (uint64_t)before.st_size > MIN(*budget, SNAPSHOT_BYTES_MAX))
        return -1;
    *budget -= before.st_size;
    int copy = memfd_create("snapshot", MFD_CLOEXEC);
    if (copy < 0 || (sendfile(copy, fd, &(off_t){0}, before.st_size) == before.st_size &&
                     fstat(fd, &after) == 0 && is_same_version(&before, &after)))
        return copy;
    close(copy);
    return -1;
}

Dwarf_CFI *binary_cfi(struct binary *binary) {
    if (!binary->cfi_tried)
        binary->cfi = dwarf_getcfi_elf(binary->elf);
    binary->cfi_tried = true;
    return binary->cfi;
}

bool binary_bias(const struct binary *binary, uint64_t start, uint64_t file_offset,
                 uint64_t *bias) {
    ARRAY_EACH(GElf_Phdr, segment, binary->segments) {
        /* lld starts segments in mid-page, so a mapping may begin before its segment does. */
        uint64_t first = segment->p_offset & -MAX(segment->p_align, 1);
        if ((segment->p_flags & PF_X) && first <= file_offset &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *bias = start - file_offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

void binary_extent(const struct binary *binary, uint64_t *low, uint64_t *high) {
    *low = UINT64_MAX;
    *high = 0;
    ARRAY_EACH(GElf_Phdr, segment, binary->segments) {
        *low = MIN(*low, segment->p_vaddr);
        *high = MAX(*high, segment->p_vaddr + segment->p_memsz);
    }
}

bool binary_is_writable(const struct binary *binary, uint64_t address) {
    ARRAY_EACH(GElf_Phdr, segment, binary->segments)
        if (address - segment->p_vaddr < segment->p_memsz)
            return segment->p_flags & PF_W;
    return false;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *available) {
    ARRAY_EACH(GElf_Phdr, segment, binary->segments) {
        uint64_t within = address - segment->p_vaddr, offset = segment->p_offset + within;
        if (within < segment->p_filesz && binary->image && offset < binary->image_size) {
            *available = MIN(segment->p_filesz - within, binary->image_size - offset);
            return binary->image + offset;
        }
    }
    return NULL;
}

bool binary_decode(const struct binary *binary, uint64_t address, struct instruction *instruction) {
    size_t available;
    const uint8_t *bytes = binary_bytes(binary, address, &available);
    return bytes && binary->arch->decode(bytes, available, address, instruction);
}

/* libdw has no call that lists functions. Compilers all write the two words that bound one
 * as a 32-bit offset from the entry and a 32-bit length. */
static GArray *read_frames(Elf *elf) {
    GArray *frames = g_array_new(false, false, sizeof(struct range));
    Elf_Scn *section = section_named(elf, ".eh_frame");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return frames;
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0;
         at = next) {
        int32_t bounds[2];
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof bounds)
            continue;
        memcpy(bounds, entry.fde.start, sizeof bounds);
        uint64_t start = header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf) + bounds[0];
        struct range range = {start, start + (uint32_t)bounds[1]};
        g_array_append_val(frames, range);
    }
    ranges_sort(frames);
    return frames;
}

bool binary_function(struct binary *binary, uint64_t address, struct range *range) {
    if (!binary->frames)
        binary->frames = read_frames(binary->elf);
    const struct range *found = ranges_find(binary->frames, address);
    if (!found && !binary->symbols) {
        binary->symbols = symbols_new();
        symbols_add(binary->symbols, binary->elf);
    }
    if (!found)
        found = ranges_find(binary->symbols->functions, address);
    if (found)
        *range = *found;
    return found != NULL;
}
