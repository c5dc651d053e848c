/* Makes a binary of one function, for any architecture. */
#pragma once
#include "core/code/binary.h"
#include "tests/fuzz/input.h"

#include <elf.h>

enum { CODE_BYTES_MAX = 2048, START = 0x1000 };

/* The least that has a function: a segment, and a symbol table with one entry. */
struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[3];
    Elf64_Sym symbol;
    char names[8];
    uint8_t code[CODE_BYTES_MAX];
};

static inline struct binary *binary_of(const struct architecture *arch, const uint8_t *code,
                                       size_t size) {
    struct image image = {
        .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_machine = arch->elf_machine,
                   .e_phoff = offsetof(struct image, segment),
                   .e_shoff = offsetof(struct image, sections),
                   .e_phnum = 1,
                   .e_shnum = 3},
        .segment = {PT_LOAD, PF_X, offsetof(struct image, code), START, .p_filesz = size},
        .sections = {[1] = {.sh_type = SHT_SYMTAB,
                            .sh_offset = offsetof(struct image, symbol),
                            .sh_size = sizeof image.symbol,
                            .sh_link = 2},
                     [2] = {.sh_type = SHT_STRTAB,
                            .sh_offset = offsetof(struct image, names),
                            .sh_size = sizeof image.names}},
        .symbol = {.st_info = STT_FUNC, .st_shndx = 1, .st_value = START, .st_size = size}};
    memcpy(image.code, code, size);
    return binary_open(input_as_file((const uint8_t *)&image, sizeof image), NULL);
}
