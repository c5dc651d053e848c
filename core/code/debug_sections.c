#include "core/code/debug_sections.h"

#include <gelf.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2, INFLATION_MAX = 200 };
#define INFLATED_BYTES_FREE ((uint64_t)64 << 20)

static const char *name_of(Elf *elf, Elf_Scn *section) {
    size_t strings;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &strings) != 0 || !gelf_getshdr(section, &header) ||
        header.sh_type == SHT_NOBITS)
        return "";
    return elf_strptr(elf, strings, header.sh_name) ?: "";
}

const char *debug_section_kind(Elf *elf, Elf_Scn *section) {
    const char *name = name_of(elf, section);
    bool is_debug = g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_");
    return is_debug ? strchr(name, '_') + 1 : NULL;
}

Elf_Data *debug_section_data(Elf *elf, const char *kind) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (g_strcmp0(debug_section_kind(elf, section), kind) != 0)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        return data && data->d_buf && data->d_size ? data : NULL;
    }
    return NULL;
}

/* Tables of names for debuggers, which can be as large as all the rest. */
static bool is_unread(const char *kind) {
    static const char *const kinds[] = {"names", "pubtypes", "gnu_pubnames", "gnu_pubtypes", NULL};
    return g_strv_contains(kinds, kind);
}

/* What elf_compress does for zlib. It knows zstd only from elfutils 0.189, and optionally. */
static bool inflate_zstd(Elf_Scn *section, GElf_Shdr header, uint64_t size, GPtrArray *buffers) {
    Elf_Data *data = elf_getdata(section, NULL);
    char *plain = g_try_malloc(size + 1);
    g_ptr_array_add(buffers, plain);
    if (!plain || ZSTD_decompress(plain, size, (char *)data->d_buf + sizeof(Elf64_Chdr),
                                  data->d_size - sizeof(Elf64_Chdr)) != size)
        return false;
    plain[size] = '\0';
    data->d_buf = plain;
    data->d_size = size;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    return gelf_update_shdr(section, &header);
}

/* A .zdebug section starts with "ZLIB" and a big-endian size, until it is inflated. */
static bool read_old_header(Elf *elf, Elf_Scn *section, uint64_t *size) {
    const Elf_Data *data = name_of(elf, section)[1] == 'z' ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf || data->d_size < 4 + sizeof *size ||
        memcmp(data->d_buf, "ZLIB", 4) != 0)
        return false;
    memcpy(size, (char *)data->d_buf + 4, sizeof *size);
    *size = GUINT64_FROM_BE(*size);
    return true;
}

bool debug_sections_inflate(Elf *elf, const char *path, GPtrArray *buffers, GError **error) {
    uint64_t free_bytes = INFLATED_BYTES_FREE;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *kind = debug_section_kind(elf, section);
        GElf_Shdr header;
        GElf_Chdr compression = {0};
        if (!kind || is_unread(kind) || !gelf_getshdr(section, &header))
            continue;
        bool is_old = !(header.sh_flags & SHF_COMPRESSED);
        if (is_old && !read_old_header(elf, section, &compression.ch_size))
            continue;
        bool sound = is_old || gelf_getchdr(section, &compression);
        bool is_dense = sound && compression.ch_size / INFLATION_MAX > header.sh_size;
        if (is_dense && compression.ch_size > free_bytes)
            return fail(error,
                        "a debug section of %s claims to inflate over %d times; if that is right, "
                        "run objcopy --decompress-debug-sections on it",
                        path, INFLATION_MAX);
        free_bytes -= is_dense ? compression.ch_size : 0;
        if (!sound || !(is_old ? elf_compress_gnu(section, 0, 0) >= 0
                        : compression.ch_type == COMPRESSED_WITH_ZSTD
                            ? inflate_zstd(section, header, compression.ch_size, buffers)
                            : elf_compress(section, 0, 0) >= 0))
            return fail(error,
                        "the compressed section .debug_%s of %s is damaged; copy or build the file "
                        "again",
                        kind, path);
    }
    return true;
}
