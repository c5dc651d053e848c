#include "analyzer/debug/export.h"

#include "analyzer/debug/alignment.h"
#include "analyzer/debug/spelling.h"

static bool is_empty(const struct data_type *type, int depth) {
    if (type->kind != DATA_RECORD || type->incomplete || type->size > 1 || depth > NESTING_MAX)
        return false;
    return !data_type_opened(type)->members.count ||
           (type->members.items[0].kind == MEMBER_BASE &&
            is_empty(type->members.items[type->members.count - 1].type, depth + 1));
}

static enum slack slack_of(const struct data_member *member) {
    const struct data_type *type = member->type;
    Dwarf_Die die = type->die;
    if (type->kind == DATA_RECORD && !type->incomplete) {
        bool has_cases =
            type->is_union || (type->name && g_str_has_prefix(type->name, "std::variant<"));
        LIST_EACH(inner, data_type_opened(type)->members)
            has_cases |= inner->is_variant;
        return has_cases ? SLACK_VARIANTS : SLACK_NONE;
    }
    if (type->kind != DATA_SCALAR || type->size != sizeof(int64_t) || member->bit_size ||
        member->is_atomic || dwarf_tag(&die) != DW_TAG_base_type ||
        die_type_marks(&member->die, 0).asks_for_width)
        return SLACK_NONE;
    uint64_t encoding = die_number(&die, DW_AT_encoding, 0);
    return encoding == DW_ATE_signed     ? SLACK_SIGNED
           : encoding == DW_ATE_unsigned ? SLACK_UNSIGNED
                                         : SLACK_NONE;
}

static void export_member(struct profile *profile, const struct data_type *record,
                          const struct data_member *source, enum language language,
                          struct member *member) {
    Dwarf_Die die = source->die;
    bool is_base = source->kind == MEMBER_BASE || source->kind == MEMBER_VIRTUAL_BASE;
    g_autofree char *declaration = is_base ? spell_tidily(source->type->name ?: "")
                                   : source->kind == MEMBER_VPTR
                                       ? g_strdup(source->name)
                                       : spell_declaration(record->info, &die, language);
    uint32_t natural = alignment_of_member(source), stated = alignment_stated(die);
    *member = (struct member){
        .name = profile_text(profile, is_base ? declaration : source->name),
        .declaration = profile_text(profile, declaration),
        /* An array of no elements is an ordinary member in Go. */
        .kind = language == LANGUAGE_GO ? MEMBER_DATA : source->kind,
        .offset = source->offset,
        .size = MIN(source->size, record->size - source->offset),
        .align = MAX(natural, stated),
        .declared_align = stated > natural ? stated : 0,
        .bit_offset = source->bit_offset,
        .bit_size = source->bit_size,
        .unit_size = source->bit_size ? (uint32_t)source->type->size : 0,
        .line = (uint32_t)die_number(&die, DW_AT_decl_line, 0),
        .slack = source->kind == MEMBER_DATA ? slack_of(source) : SLACK_NONE,
    };
    /* An empty base or [[no_unique_address]] member takes no room where it overlaps another. */
    LIST_EACH(other, record->members)
        if (member->size == 1 && other != source && other->offset == source->offset &&
            !record->is_union && is_empty(source->type, 0))
            member->size = 0;
}

struct source_line export_declaration(struct profile *profile, Dwarf_Die *die) {
    g_autofree char *file = die_file(die, DW_AT_decl_file);
    return (struct source_line){profile_text(profile, file),
                                (uint32_t)die_number(die, DW_AT_decl_line, 0)};
}

/* Go does not say which file declares a type. */
static bool is_go_runtime(const char *name) {
    return g_str_has_prefix(name, "runtime.") || g_str_has_prefix(name, "runtime/") ||
           g_str_has_prefix(name, "internal/") || !strchr(name, '.') || *name == '[';
}

void export_type(struct profile *profile, const struct data_type *record, const char *name,
                 struct type *type) {
    Dwarf_Die die = record->die;
    struct alignment alignment = alignment_of_record(record);
    uint32_t natural = alignment.packed ? 1 : alignment.natural, stated = alignment_stated(die);
    *type = (struct type){
        .name = profile_text(profile, name),
        .short_name = profile_text(profile, spell_unqualified(name)),
        .kind = record->is_union                       ? TYPE_UNION
                : dwarf_tag(&die) == DW_TAG_class_type ? TYPE_CLASS
                                                       : TYPE_STRUCT,
        .language = die_language(&die, record->info->language),
        .typedef_only = !dwarf_diename(&die),
        .packed = alignment.packed,
        .size = record->size,
        .align = MAX(natural, stated),
        .declared_align = stated > natural ? stated : 0,
        .declared = export_declaration(profile, &die),
        .build_folder = profile_text(profile, die_build_folder(&die)),
    };
    g_autofree char *unit_file = die_unit_file(&die);
    type->unit_file = profile_text(profile, unit_file);
    type->library = record->internal || record->info->system ||
                    path_is_library(type->declared.file) ||
                    (type->language == LANGUAGE_GO && is_go_runtime(name));
    PROFILE_RESERVE(profile, type->members, record->members.count);
    for (size_t i = 0; i < record->members.count; i++) {
        struct member *member = &type->members.items[i];
        export_member(profile, record, &record->members.items[i], type->language, member);
        /* C++ puts a derived class's members into its base's tail padding. */
        if (i && member[-1].kind == MEMBER_BASE && member->size)
            member[-1].size = MIN(member[-1].size, member->offset - member[-1].offset);
        /* The cases of a Rust enum overlap, and cannot be rearranged. */
        if (record->members.items[i].is_variant)
            type->kind = TYPE_UNION;
    }
}

int32_t exported_member_at(const struct type *type, uint64_t offset, const char *name) {
    int32_t found = NONE;
    LIST_EACH(member, type->members) {
        bool open_ended = member == type->members.items + type->members.count - 1;
        if (offset < member->offset || (offset >= member->offset + member->size && !open_ended))
            continue;
        if (found == NONE || g_strcmp0(member->name, name) == 0)
            found = (int32_t)(member - type->members.items);
    }
    return found;
}
