/* The input is a .dwp package and also a .dwo file: they are cut into units, which libdw opens. */
#include "analyzer/debug/dwo_reader.h"
#include "analyzer/debug/dwp.h"
#include "core/code/debug_sections.h"
#include "tests/fuzz/input.h"

static void open_types(const struct dwo *types) {
    struct dwo_reader *reader = dwo_reader_of_types(types);
    if (reader)
        dwo_reader_free(reader);
}

/* So that a piece that lies outside the file is noticed. */
static void touch(const struct dwo *dwo) {
    for (int part = 0; part < DWO_PARTS; part++)
        if (dwo->parts[part])
            g_free(g_compute_checksum_for_bytes(G_CHECKSUM_MD5, dwo->parts[part]));
}

static void read_package(struct binary *file) {
    SCOPED(dwp) dwp = dwp_open(file, NULL);
    const Elf_Data *index = dwp ? debug_section_data(binary_elf(file), "cu_index") : NULL;
    for (size_t at = 0; index && at + sizeof(uint64_t) <= index->d_size; at += sizeof(uint64_t)) {
        uint64_t id;
        SCOPED_DWO unit = {0};
        memcpy(&id, (char *)index->d_buf + at, sizeof id);
        dwp_unit(dwp, id, &unit);
        touch(&unit);
    }
    for (size_t group = 0; dwp && group < dwp_type_groups(dwp); group++) {
        SCOPED_DWO types = {0};
        dwp_types(dwp, group, &types);
        touch(&types);
        open_types(&types);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct binary *file = binary_open(input_as_file(data, size), NULL);
    if (!file)
        return 0;
    SCOPED_DWO unit = {0};
    SCOPED_DWO types = {0};
    if (dwo_read(file, &unit, &types, NULL))
        open_types(&types);
    read_package(file);
    return 0;
}
