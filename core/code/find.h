/* Finds the file that a recording means by a module, wherever it has been put since. */
#pragma once
#include "core/code/binary.h"
#include "core/recording/records.h"

/* Both look at the module's path, in `folders` (NULL-terminated, or NULL), in /usr/lib/debug and in
 * perf's cache, and then ask the servers in DEBUGINFOD_URLS. Only a file with the module's build id
 * will do; the error names one that was refused. */

/* A file with the module's machine code. */
struct binary *find_code(const struct module *module, const char *const *folders, GError **error);
/* The separate debug file of a binary. */
struct binary *find_debug_file(const struct module *module, const struct binary *code,
                               const char *const *folders, GError **error);

/* The file that a debug file's .gnu_debugaltlink means, or NULL. */
struct binary *find_shared_file(const struct binary *debug, const char *const *folders);

/* The same two as a process sees them, whose root folder is open as `root`; or NULL. */
struct binary *find_debug_file_within(int root, const struct module *module,
                                      const struct binary *code);
struct binary *find_shared_file_within(int root, const struct binary *debug);

/* The name for a copy of a module's code or debug file, by which it is found in `folders`. */
char *find_name_of_copy(const struct module *module, bool debug);

bool binary_has_debug_info(const struct binary *binary);
