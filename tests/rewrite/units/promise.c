/* promise BINARY TYPE FILE SIZE [MEMBER BIT]...: fails unless the binary has that layout. */
#include "rewrite/plan/layout_check.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 5)
        return 2;
    g_autofree char *root = realpath(".", NULL), *path = realpath(argv[3], NULL);
    SCOPED(patch) patch = patch_new(root);
    GArray *members = patch_add_layout(patch, argv[2], path, strtoul(argv[4], NULL, 10))->members;
    for (int i = 5; i + 1 < argc; i += 2) {
        struct member_offset member = {g_strdup(argv[i]), strtoul(argv[i + 1], NULL, 10)};
        g_array_append_val(members, member);
    }
    g_autoptr(GPtrArray) binaries = g_ptr_array_new();
    g_ptr_array_add(binaries, argv[1]);
    g_autoptr(GError) error = NULL;
    if (!layout_check(patch, binaries, &error))
        puts(error->message);
    return error != NULL;
}
