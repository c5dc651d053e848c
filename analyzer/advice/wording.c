#include "analyzer/advice/wording.h"

#include "core/base/text.h"
#include "core/change/go_names.h"
#include "core/change/model.h"
#include "core/change/proposal.h"

#include <math.h>

enum { NAMES_LISTED = 4 };

const char *phrase_loop(struct profile *profile, const struct loop *loop) {
    const char *lead = loop->is_loop ? "the loop in " : "the function ";
    if (!*loop->source.file)
        return profile_format(profile, "%s%s", lead, loop->function);
    g_autofree char *file = g_path_get_basename(loop->source.file);
    return profile_format(profile, "%s%s (%s:%u)", lead, loop->function, file, loop->source.line);
}

const char *phrase_opening(struct profile *profile, const struct loop *loop) {
    return profile_format(profile, "T%s", phrase_loop(profile, loop) + 1);
}

const char *phrase_list(struct profile *profile, GPtrArray *names) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    for (size_t i = 0; i < names->len; i++) {
        if (g_hash_table_add(seen, names->pdata[i]))
            g_ptr_array_add(distinct, names->pdata[i]);
    }
    size_t listed = distinct->len > NAMES_LISTED + 1 ? NAMES_LISTED : distinct->len;
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < listed; i++) {
        g_string_append(text, !i ? "" : i + 1 == distinct->len ? " and " : ", ");
        g_string_append(text, distinct->pdata[i]);
    }
    if (listed < distinct->len)
        g_string_append_printf(text, " and %zu more", distinct->len - listed);
    return profile_text(profile, text->str);
}

const char *phrase_footprint(struct profile *profile, double bytes) {
    const struct geometry *geometry = &profile->run.geometry;
    bool past_llc = bytes > geometry->llc.size, past_l2 = bytes > geometry->l2.size;
    bool past_l1 = bytes > geometry->l1.size;
    uint64_t size = past_llc ? geometry->llc.size : past_l2 ? geometry->l2.size : geometry->l1.size;
    return profile_format(profile, "about %s, %s the %s %s cache", text_bytes_roughly(bytes).text,
                          past_l1 ? "more than" : "within", text_bytes(size).text,
                          past_llc  ? "last-level"
                          : past_l2 ? "L2"
                                    : "L1");
}

const char *phrase_lines(struct profile *profile, double lines) {
    double rounded = round(lines * 100) / 100;
    return profile_format(profile, "%g line%s", rounded, rounded == 1 ? "" : "s");
}

static const char *spell_in_go(struct profile *profile, const char *text, const char *owner) {
    g_autofree char *written = go_as_written(text, owner);
    return profile_text(profile, written);
}

const char *spell_type(struct profile *profile, const struct type *type) {
    if (type->language == LANGUAGE_GO)
        return spell_in_go(profile, type->name, type->name);
    if (type->language == LANGUAGE_C && !type->typedef_only)
        return profile_format(profile, "%s %s", type->kind == TYPE_UNION ? "union" : "struct",
                              type->name);
    return type->language == LANGUAGE_RUST ? type->short_name : type->name;
}

const char *spell_field_type(struct profile *profile, const struct field *field) {
    if (field->language == LANGUAGE_GO)
        return spell_in_go(profile, *field->element_type ? field->element_type : "byte",
                           field->name);
    if (!*field->element_type)
        return field->language == LANGUAGE_RUST ? "u8" : "char";
    if (field->content == CONTENT_SPIN_LOCK) /* its element type is a bare int */
        return "pthread_spinlock_t";
    if (field->is_atomic_qualified && field->language == LANGUAGE_C)
        return profile_format(profile, "_Atomic(%s)", field->element_type);
    return field->element_type;
}

const char *spell_element(struct profile *profile, const struct stream *stream) {
    if (stream->type != NONE)
        return spell_type(profile, &profile->types.items[stream->type]);
    return spell_field_type(profile, stream_field(profile, stream));
}

const char *spell_member(struct profile *profile, const char *type, const char *name,
                         enum language language) {
    if (language == LANGUAGE_RUST || language == LANGUAGE_GO)
        return profile_format(profile, "%s%s %s", name, language == LANGUAGE_RUST ? ":" : "", type);
    return profile_format(profile, "%s%s%s", type, g_str_has_suffix(type, "*") ? "" : " ", name);
}

const char *spell_name(struct profile *profile, const char *name) {
    /* What follows the last dot is a member, whatever brackets came before it. */
    const char *dot = strrchr(name, '.');
    g_autofree char *identifier = identifier_from(dot ? dot + 1 : name);
    g_autoptr(GString) lower = g_string_new("");
    for (const char *at = identifier; *at; at++) {
        if (at > identifier && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))
            g_string_append_c(lower, '_');
        g_string_append_c(lower, g_ascii_tolower(*at));
    }
    return profile_text(profile, lower->str);
}
