#include "core/profile/profile.h"

#include "core/base/text.h"

struct profile *profile_new(void) {
    struct profile *profile = g_atomic_rc_box_new0(struct profile);
    profile->analyzer_version = ANALYZER_VERSION;
    profile->blocks = g_ptr_array_new_with_free_func(g_free);
    profile->strings = g_string_chunk_new(4096);
    profile->run.command = profile->run.frame_function = "";
    profile->coverage =
        (struct run_coverage){.sharing.why = "", .gain.why = "", .gain_limit.why = ""};
    return profile;
}

struct profile *profile_revise(const struct profile *base) {
    struct profile *revision = profile_new(), own = *revision;
    *revision = *base;
    revision->blocks = own.blocks;
    revision->strings = own.strings;
    revision->base = g_atomic_rc_box_acquire((void *)base);
    revision->advice.items =
        profile_copy(revision, base->advice.items, base->advice.count, sizeof *base->advice.items);
    revision->warnings = own.warnings;
    LIST_EACH(warning, base->warnings)
        profile_warn(revision, "%s", *warning);
    return revision;
}

static void clear(void *pointer) {
    struct profile *profile = pointer;
    g_ptr_array_unref(profile->blocks);
    g_string_chunk_free(profile->strings);
    profile_free(profile->base);
}

void profile_free(struct profile *profile) {
    if (profile)
        g_atomic_rc_box_release_full(profile, clear);
}

void *profile_alloc(struct profile *profile, size_t count, size_t size) {
    void *block = g_malloc0_n(MAX(count, 1), size);
    g_ptr_array_add(profile->blocks, block);
    return block;
}

void *profile_copy(struct profile *profile, const void *items, size_t count, size_t size) {
    void *block = profile_alloc(profile, count, size);
    return count ? memcpy(block, items, count * size) : block;
}

const char *profile_text(struct profile *profile, const char *raw) {
    g_autofree char *safe = text_printable(raw ? raw : "");
    return g_string_chunk_insert_const(profile->strings, safe);
}

const char *profile_lines(struct profile *profile, const char *raw) {
    g_autofree char *safe = text_printable_lines(raw ? raw : "");
    return g_string_chunk_insert_const(profile->strings, safe);
}

const char *profile_format(struct profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return profile_text(profile, raw);
}

void profile_warn(struct profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    size_t count = profile->warnings.count++;
    if ((count & (count - 1)) == 0) {
        const char **grown = profile_alloc(profile, count * 2, sizeof *grown);
        for (size_t i = 0; i < count; i++)
            grown[i] = profile->warnings.items[i];
        profile->warnings.items = grown;
    }
    profile->warnings.items[count] = profile_text(profile, raw);
}

bool field_is_librarys(const struct profile *profile, const struct field *field) {
    return field->kind == FIELD_ALLOCATOR || (field->kind == FIELD_MEMBER && field->type != NONE &&
                                              profile->types.items[field->type].library);
}

bool sharing_is_librarys(const struct profile *profile, const struct sharing *sharing) {
    LIST_EACH(index, sharing->fields) {
        if (!field_is_librarys(profile, &profile->fields.items[*index]))
            return false;
    }
    return sharing->fields.count && sharing->neighbours == NEIGHBOURS_FIELDS;
}
