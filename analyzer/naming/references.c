#include "analyzer/naming/references.h"

#include "core/code/image_addresses.h"

#include <gelf.h>

/* A few seconds of decoding. */
enum { CODE_BYTES_MAX = 32 << 20 };

struct scan {
    struct module_files *module;
    struct range code; /* from the first executable section to the last */
};

static void references_free(void *pointer) {
    g_array_unref(((struct references *)pointer)->jumps);
    g_free(pointer);
}

static struct references *references_add(struct module_files *module, struct callee function) {
    struct references *references = g_hash_table_lookup(module->references, &function);
    if (!references) {
        references = g_new(struct references, 1);
        *references =
            (struct references){function, false, g_array_new(false, false, sizeof(uint64_t))};
        g_hash_table_add(module->references, references);
    }
    return references;
}

static void take(struct module_files *module, struct callee function) {
    if (function.address || function.name)
        references_add(module, function)->is_taken = true;
}

/* An import's address may be that of its stub. */
static void take_address(struct scan *scan, uint64_t address) {
    if (range_holds(scan->code, address))
        take(scan->module,
             callee_of(scan->module, &(struct instruction){.has_immediate = true,
                                                           .immediate = (int64_t)address}));
}

static void scan_instruction(struct scan *scan, const struct instruction *instruction,
                             struct range *function) {
    struct module_files *module = scan->module;
    uint64_t immediate = (uint64_t)instruction->immediate;
    if (instruction->operation == OP_JUMP || instruction->operation == OP_BRANCH) {
        if (!range_holds(*function, instruction->address) &&
            !binary_function(module->code, instruction->address, function))
            return;
        if (instruction->has_immediate && range_holds(*function, immediate))
            return;
        struct callee callee = callee_of(module, instruction);
        if (callee.address || callee.name)
            g_array_append_val(references_add(module, callee)->jumps, instruction->address);
    } else if (instruction->operation == OP_ADDRESS && instruction->memory.in_image) {
        take_address(scan, (uint64_t)instruction->memory.displacement);
    } else if (instruction->operation == OP_MOVE && instruction->memory.in_image &&
               !instruction->has_immediate) {
        take(module, callee_of(module, instruction)); /* if it loads a slot of the GOT */
    } else if (instruction->operation != OP_CALL && instruction->has_immediate &&
               module->extent.start) {
        take_address(scan, immediate);
    }
}

static void scan_code(struct scan *scan, const uint8_t *bytes, struct range range) {
    struct range function = {0};
    const struct architecture *arch = binary_architecture(scan->module->code);
    struct image_addresses known = {0};
    struct instruction next;
    for (uint64_t at = range.start; at < range.end;) {
        bool valid = arch->decode(bytes + (at - range.start), range.end - at, at, &next);
        if (valid) {
            next = image_addresses_follow(&known, arch, next);
            scan_instruction(scan, &next, &function);
        }
        at += valid ? next.length : 1;
    }
}

/* Relocations and dynamic symbols are loaded too, so the addresses in them are found as well. */
static void scan_data(struct scan *scan, const uint8_t *bytes, struct range range) {
    GArray *slots = module_symbols(scan->module)->slots;
    for (uint64_t at = range.start + -range.start % WORD_SIZE, word; at + WORD_SIZE <= range.end;
         at += WORD_SIZE) {
        memcpy(&word, bytes + (at - range.start), sizeof word);
        take_address(scan, word);
        const struct elf_symbol *slot = word ? NULL : ranges_find(slots, at);
        if (slot)
            take(scan->module, (struct callee){0, slot->name});
    }
}

static void scan_section(struct scan *scan, const GElf_Shdr *header, const char *name) {
    size_t available;
    const uint8_t *bytes = binary_bytes(scan->module->code, header->sh_addr, &available);
    /* The linker's own tables only serve calls, and the unwinder's name every function. */
    if (!bytes || !(header->sh_flags & SHF_ALLOC) || header->sh_type == SHT_NOBITS ||
        strstr(name, "plt") || g_str_has_prefix(name, ".got") ||
        g_str_has_prefix(name, ".eh_frame"))
        return;
    struct range range = {header->sh_addr, header->sh_addr + MIN(header->sh_size, available)};
    if (header->sh_flags & SHF_EXECINSTR)
        scan_code(scan, bytes, range);
    else
        scan_data(scan, bytes, range);
}

bool references_known(struct module_files *module) {
    if (module->references)
        return true;
    Elf *elf = binary_elf(module->code);
    struct scan scan = {module, {UINT64_MAX, 0}};
    GElf_Shdr header;
    size_t strings;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            scan.code = (struct range){MIN(scan.code.start, header.sh_addr),
                                       MAX(scan.code.end, header.sh_addr + header.sh_size)};
    if (scan.code.end - scan.code.start > CODE_BYTES_MAX || elf_getshdrstrndx(elf, &strings) != 0)
        return false;
    module->references = g_hash_table_new_full(callee_hash, callee_equal, references_free, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header))
            scan_section(&scan, &header, elf_strptr(elf, strings, header.sh_name) ?: "");
    return true;
}

const struct references *references_to(struct module_files *module, struct callee function) {
    return references_known(module) ? g_hash_table_lookup(module->references, &function) : NULL;
}
