/* Variables with static or thread storage, from DWARF or else from symbols. */
#pragma once
#include "analyzer/debug/modules.h"
#include "analyzer/naming/names.h"

/* Some byte of a variable. */
struct global {
    struct variable variable;
    const struct data_type *type; /* NULL if it has only a symbol */
    int64_t offset;
    uint64_t size;
    struct range extent; /* of the stored piece that holds the byte */
};

/* `address` is as linked, or else within the module's thread block. */
bool global_at(struct module_files *module, uint64_t address, bool thread_local,
               struct global *global);
/* The variable that a slot of the GOT leads to. */
bool global_of_slot(struct module_files *module, uint64_t slot, bool thread_local, int64_t offset,
                    struct global *global);
/* From the thread pointer, as a main program's code addresses them. */
bool global_in_thread(struct module_files *module, int64_t offset, struct global *global);

/* NULL if no variable lies there. It is quick for an address that is like an earlier one. */
const struct label *global_label(struct module_files *module, struct names *names, uint64_t address,
                                 const struct access_shape *shape);
