/* An ELF file's machine code and symbols. It needs no debug information.
 * Addresses are the file's own, as linked. Not thread-safe: it caches as it goes. */
#pragma once
#include "core/arch/instruction.h"
#include "core/base/error.h"
#include "core/base/scoped.h"
#include "core/code/range.h"

#include <elfutils/libdw.h>
#include <stdint.h>

struct binary;

struct binary *binary_open(const char *path, GError **error);
/* Takes the descriptor, on failure too. `path` is for messages. */
struct binary *binary_open_fd(int fd, const char *path, GError **error);
void binary_free(struct binary *binary);
DEFINE_SCOPED(binary, binary_free)

const struct architecture *binary_architecture(const struct binary *binary);
const char *binary_path(const struct binary *binary);
/* Lower-case hex, or "". */
const char *binary_build_id(const struct binary *binary);
int binary_fd(const struct binary *binary);
Elf *binary_elf(const struct binary *binary);
/* Makes its debug sections appear uncompressed. Call it before libdw reads them. */
bool binary_inflate(struct binary *binary, GError **error);

enum { SNAPSHOT_BYTES_MAX = 32 << 20, SNAPSHOT_BYTES_IN_ALL = 128 << 20 };
/* A copy in memory of an open file, which may be overwritten later. Its size is taken from
 * `budget`. -1 if the file is too large, or is being written now. */
int binary_snapshot(int fd, uint64_t *budget);

/* Its .eh_frame, or NULL. */
Dwarf_CFI *binary_cfi(struct binary *binary);

/* What to subtract from a run-time address, given where an executable part of the file is mapped.
 * False if no code lies at that file offset. */
bool binary_bias(const struct binary *binary, uint64_t start, uint64_t file_offset, uint64_t *bias);
/* The addresses that the file takes up once loaded, with its bss. */
void binary_extent(const struct binary *binary, uint64_t *low, uint64_t *high);
bool binary_is_writable(const struct binary *binary, uint64_t address);
/* The file's bytes from an address to the end of its segment; NULL if it has none there. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *available);
bool binary_decode(const struct binary *binary, uint64_t address, struct instruction *instruction);
/* The extent of the function around an address, from unwind tables or else from symbols. */
bool binary_function(struct binary *binary, uint64_t address, struct range *range);
