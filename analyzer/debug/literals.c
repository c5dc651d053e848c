#include "analyzer/debug/literals.h"

#include <inttypes.h>
#include <string.h>

static void add_character(GString *text, const char *prefix, uint64_t value) {
    static const char escaped[] = "\\'\a\b\f\n\r\t\v", letters[] = "\\'abfnrtv";
    const char *escape = value && value < 0x80 ? strchr(escaped, (int)value) : NULL;
    g_string_append(text, prefix);
    if (escape)
        g_string_append_printf(text, "'\\%c'", letters[escape - escaped]);
    else if (value < 0x80 && g_ascii_isprint(value))
        g_string_append_printf(text, "'%c'", (int)value);
    else if (value <= UINT8_MAX)
        g_string_append_printf(text, "'\\x%02" PRIx64 "'", value);
    else if (value <= UINT16_MAX)
        g_string_append_printf(text, "'\\u%04" PRIx64 "'", value);
    else
        g_string_append_printf(text, "'\\U%08" PRIx64 "'", value);
}

/* How clang marks a literal of each type. */
static const struct literal {
    const char *type, *mark;
    uint64_t character_mask; /* 0 for a number, whose mark follows it */
} literals[] = {{"int", "", 0},
                {"unsigned int", "U", 0},
                {"long", "L", 0},
                {"unsigned long", "UL", 0},
                {"long long", "LL", 0},
                {"unsigned long long", "ULL", 0},
                {"char", "", UINT8_MAX},
                {"signed char", "(signed char)", UINT8_MAX},
                {"unsigned char", "(unsigned char)", UINT8_MAX},
                {"wchar_t", "L", UINT32_MAX},
                {"char8_t", "u8", UINT8_MAX},
                {"char16_t", "u", UINT16_MAX},
                {"char32_t", "U", UINT32_MAX}};

bool literal_append(GString *text, const char *type, uint64_t value) {
    if (g_str_equal(type, "bool"))
        return g_string_append(text, value ? "true" : "false");
    for (size_t i = 0; i < G_N_ELEMENTS(literals); i++) {
        const struct literal *literal = &literals[i];
        if (!g_str_equal(type, literal->type))
            continue;
        if (literal->character_mask)
            add_character(text, literal->mark, value & literal->character_mask);
        else
            g_string_append_printf(text, *literal->mark == 'U' ? "%" PRIu64 "%s" : "%" PRId64 "%s",
                                   value, literal->mark);
        return true;
    }
    return false;
}
