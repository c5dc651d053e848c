#include "analyzer/debug/die.h"

#include "analyzer/debug/split.h"

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise) {
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) == 0 ? value
                                                                                      : otherwise;
}

const char *die_string(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

/* libdw looks for a type unit only in the same file, and a split unit's are in another. */
static bool follow(Dwarf_Attribute *reference, Dwarf_Die *target) {
    return (reference && reference->form == DW_FORM_ref_sig8 &&
            split_follow_signature(reference, target)) ||
           dwarf_formref_die(reference, target);
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute found;
    if (!follow(dwarf_attr_integrate(die, attribute, &found), target))
        return false;
    return !dwarf_attr(target, DW_AT_signature, &found) || follow(&found, target);
}

static const char *build_folder(Dwarf_Die *unit) {
    return die_string(unit, DW_AT_comp_dir) ?: split_build_folder(unit);
}

bool die_is_record(Dwarf_Die *die) {
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

char *unit_path(Dwarf_Die *unit, const char *path) {
    const char *folder = build_folder(unit);
    if (g_path_is_absolute(path) || (folder && g_path_is_absolute(folder)))
        return g_canonicalize_filename(path, g_path_is_absolute(path) ? "/" : folder);
    return g_strdup(path);
}

/* dwarf_decl_file would do, but it aborts on split units. */
char *die_file(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    size_t count;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) != 0 ||
        !dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, &count) != 0 || index >= count)
        return NULL;
    const char *path = dwarf_filesrc(files, index, NULL, NULL);
    return path ? unit_path(&unit, path) : NULL;
}

const char *die_build_folder(Dwarf_Die *die) {
    Dwarf_Die unit;
    return dwarf_diecu(die, &unit, NULL, NULL) ? build_folder(&unit) : NULL;
}

char *die_unit_file(Dwarf_Die *die) {
    Dwarf_Die unit;
    const char *name = dwarf_diecu(die, &unit, NULL, NULL) ? die_string(&unit, DW_AT_name) : NULL;
    return name ? unit_path(&unit, name) : NULL;
}

enum language die_language(Dwarf_Die *die, enum language otherwise) {
    Dwarf_Die unit;
    switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
    case -1:
        return otherwise;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    case DW_LANG_Go:
        return LANGUAGE_GO;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return LANGUAGE_CXX;
    default:
        return LANGUAGE_C;
    }
}

static bool names_a_width(const char *name) {
    static const char *const words[] = {"64", "long long", "intptr", "time", "off_t"};
    for (size_t i = 0; name && i < G_N_ELEMENTS(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

struct type_marks die_type_marks(const Dwarf_Die *owner, int pointers) {
    struct type_marks marks = {0};
    Dwarf_Die type = *owner;
    for (int i = 0; i < NESTING_MAX && pointers >= 0 && die_follow(&type, DW_AT_type, &type); i++) {
        int tag = dwarf_tag(&type);
        pointers -= tag == DW_TAG_pointer_type;
        marks.atomic |= !pointers && tag == DW_TAG_atomic_type;
        marks.asks_for_width |= !pointers && names_a_width(dwarf_diename(&type));
        marks.spin_lock |= !pointers && tag == DW_TAG_typedef &&
                           g_strcmp0(dwarf_diename(&type), "pthread_spinlock_t") == 0;
    }
    return marks;
}

bool path_is_library(const char *path) {
    static const char *const prefixes[] = {"/usr/include/", "/usr/lib/",   "/usr/local/include/",
                                           "/rustc/",       "/rust/deps/", "/include/"};
    static const char *const parts[] = {"/include/c++/", "/lib/rustlib/", "/.cargo/registry/",
                                        "/lib/clang/", "/lib/gcc/"};
    for (size_t i = 0; path && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    for (size_t i = 0; path && i < G_N_ELEMENTS(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}
