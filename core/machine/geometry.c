#include "core/machine/geometry.h"

#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { KB = 1024, MB = 1024 * KB, CACHES_MAX = 5 };
enum { LINE_SIZE_MIN = 16, LINE_SIZE_MAX = 256, WAYS_MAX = 4096, TLB_ENTRIES_MAX = 1 << 20 };
enum { PAGE_SIZE_MIN = 4 * KB, PAGE_SIZE_MAX = 1024 * MB };
static const uint64_t CACHE_SIZE_MAX = UINT64_C(4096) * MB;

const struct geometry GEOMETRY_TYPICAL = {
    .line_size = 64,
    .page_size = 4 * KB,
    .l1 = {32 * KB, 8},
    .l2 = {MB, 16},
    .llc = {32 * MB, 16},
    .tlb = {1536, 12},
};

bool geometry_parse_size(const char *text, uint64_t *size) {
    g_autoptr(GRegex) syntax =
        g_regex_new("^\\s*([0-9]{1,12}(?:\\.[0-9]+)?) ?(?:([kmg])i?)?b?\\s*$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(syntax, text, 0, &match))
        return false;
    g_autofree char *number = g_match_info_fetch(match, 1);
    g_autofree char *unit = g_match_info_fetch(match, 2);
    int letter = unit ? g_ascii_tolower(*unit) : 0;
    double scale = letter == 'k' ? KB : letter == 'm' ? MB : letter == 'g' ? 1024 * MB : 1;
    double value = g_ascii_strtod(number, NULL) * scale;
    *size = (uint64_t)MIN(value, (double)(UINT64_C(1) << 62));
    return true;
}

static char *read_attribute(const char *folder, unsigned index, const char *name) {
    g_autofree char *path = g_strdup_printf("%s/index%u/%s", folder, index, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

static uint64_t read_number(const char *folder, unsigned index, const char *name) {
    g_autofree char *text = read_attribute(folder, index, name);
    uint64_t number;
    return text && geometry_parse_size(text, &number) ? number : 0;
}

static void round_to_whole_sets(struct cache_shape *shape, uint64_t entry_size) {
    shape->size -= shape->size % (shape->ways * entry_size);
}

/* Apple's cores say 64 bytes, as their L1 has, but pass lines of 128 between them. */
static bool is_apple_core(const char *folder) {
    enum { IMPLEMENTER_SHIFT = 24, APPLE = 0x61 };
    g_autofree char *path = g_build_filename(folder, "../regs/identification/midr_el1", NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) &&
           (g_ascii_strtoull(text, NULL, 16) >> IMPLEMENTER_SHIFT & UINT8_MAX) == APPLE;
}

/* The longest of any level, since that is what cores contend for. A virtual machine on Arm may
 * give it and no sizes. */
static uint32_t line_size_in(const char *folder) {
    uint64_t longest = is_apple_core(folder) ? 128 : 0;
    for (unsigned index = 0; index < CACHES_MAX; index++) {
        uint64_t size = read_number(folder, index, "coherency_line_size");
        longest = MAX(longest, size);
    }
    return longest ? MIN(longest, LINE_SIZE_MAX) : GEOMETRY_TYPICAL.line_size;
}

struct geometry geometry_of_sysfs(const char *folder) {
    struct geometry found = GEOMETRY_TYPICAL;
    found.line_size = line_size_in(folder);
    uint64_t deepest = 0;
    for (unsigned index = 0;; index++) {
        g_autofree char *type = read_attribute(folder, index, "type");
        if (!type)
            break;
        uint64_t level = read_number(folder, index, "level");
        uint64_t size = read_number(folder, index, "size");
        if (g_str_equal(type, "Instruction") || !size || level < 1 || level > 3)
            continue;
        struct cache_shape *shape = level == 1 ? &found.l1 : level == 2 ? &found.l2 : &found.llc;
        uint32_t ways = read_number(folder, index, "ways_of_associativity");
        *shape = (struct cache_shape){size, ways ? ways : shape->ways};
        round_to_whole_sets(shape, found.line_size);
        deepest = MAX(deepest, level);
    }
    if (deepest == 2 || found.llc.size < found.l2.size)
        found.llc = found.l2;
    return geometry_check(&found, NULL) ? found : GEOMETRY_TYPICAL;
}

#ifdef __x86_64__
/* Intel since Ice Lake lists its TLBs in leaf 0x18. */
static struct cache_shape intel_tlb(void) {
    enum { LEAF = 0x18, SUBLEAF_MAX = 32, INSTRUCTIONS_ONLY = 2, HOLDS_4K_PAGES = 1 };
    struct cache_shape largest = {0};
    unsigned last = 0, eax, ebx, ecx, edx;
    for (unsigned subleaf = 0;
         subleaf <= last && __get_cpuid_count(LEAF, subleaf, &eax, &ebx, &ecx, &edx); subleaf++) {
        if (subleaf == 0)
            last = MIN(eax, SUBLEAF_MAX);
        unsigned type = edx & 0x1f, ways = ebx >> 16;
        uint64_t entries = (uint64_t)ways * ecx;
        if (type && type != INSTRUCTIONS_ONLY && (ebx & HOLDS_4K_PAGES) && entries > largest.size)
            largest = (struct cache_shape){entries, ways};
    }
    return largest;
}

static struct cache_shape amd_tlb(void) {
    unsigned signature, shapes, unused;
    if (!__get_cpuid(1, &signature, &unused, &unused, &unused) ||
        !__get_cpuid(0x80000006, &unused, &shapes, &unused, &unused))
        return (struct cache_shape){0};
    return geometry_amd_tlb(signature, shapes);
}

static struct cache_shape tlb_of_this_machine(void) {
    struct cache_shape tlb = intel_tlb();
    return tlb.size ? tlb : amd_tlb();
}
#else
static struct cache_shape tlb_of_this_machine(void) {
    return GEOMETRY_TYPICAL.tlb;
}
#endif

struct cache_shape geometry_amd_tlb(uint32_t signature, uint32_t shapes) {
    static const uint8_t ways_by_code[16] = {0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128, 0};
    enum { ZEN_5_FAMILY = 0x1a, FEWEST_ENTRIES = 512 };
    uint32_t family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    uint64_t entries = shapes >> 16 & 0xfff;
    /* Since Zen 5 the count is in 32s. Hypervisors hide the CPUID bit that says so. */
    if (family >= ZEN_5_FAMILY && entries < FEWEST_ENTRIES)
        entries *= 32;
    return (struct cache_shape){entries, ways_by_code[shapes >> 28]};
}

struct geometry geometry_of_this_machine(void) {
    struct geometry geometry = geometry_of_sysfs("/sys/devices/system/cpu/cpu0/cache");
    geometry.page_size = sysconf(_SC_PAGESIZE);
    geometry.tlb = tlb_of_this_machine();
    if (!geometry_check(&geometry, NULL))
        geometry.tlb = GEOMETRY_TYPICAL.tlb;
    return geometry;
}

static bool apply_shape(struct cache_shape *shape, const char *text, const char *flag,
                        uint32_t usual_ways, const char *form, GError **error) {
    if (!text)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, ",", 2);
    guint64 ways = usual_ways;
    if (!parts[0] || !geometry_parse_size(parts[0], &shape->size) ||
        (parts[1] &&
         !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 0, UINT32_MAX, &ways, NULL)))
        return fail_with(error, ERROR_USAGE, "cannot read %s=%s; write %s", flag, text, form);
    shape->ways = ways;
    return true;
}

bool geometry_apply_flags(struct geometry *geometry, const struct geometry_flags *flags,
                          GError **error) {
    struct geometry changed = *geometry;
    if (flags->line_size) {
        uint64_t line_size;
        if (!geometry_parse_size(flags->line_size, &line_size))
            return fail_with(error, ERROR_USAGE,
                             "cannot read --line-size=%s; write bytes, as in --line-size=128",
                             flags->line_size);
        changed.line_size = MIN(line_size, UINT32_MAX);
        struct cache_shape *caches[] = {&changed.l1, &changed.l2, &changed.llc};
        for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
            round_to_whole_sets(caches[i], CLAMP(line_size, LINE_SIZE_MIN, LINE_SIZE_MAX));
    }
    const struct geometry *usual = &GEOMETRY_TYPICAL;
    enum { USUAL_TLB_WAYS = 8 };
    if (!apply_shape(&changed.l1, flags->l1, "--l1", usual->l1.ways, "SIZE,WAYS, as in 32K,8",
                     error) ||
        !apply_shape(&changed.l2, flags->l2, "--l2", usual->l2.ways, "SIZE,WAYS, as in 1M,16",
                     error) ||
        !apply_shape(&changed.llc, flags->llc, "--llc", usual->llc.ways, "SIZE,WAYS, as in 32M,16",
                     error) ||
        !apply_shape(&changed.tlb, flags->tlb, "--tlb", USUAL_TLB_WAYS,
                     "ENTRIES,WAYS, as in 1536,12", error))
        return false;

    /* A level that was not given makes way for one that was. */
    if (!flags->l2 && flags->llc && changed.l2.size > changed.llc.size)
        changed.l2 = changed.llc;
    if (!flags->llc && changed.llc.size < changed.l2.size)
        changed.llc = changed.l2;
    if (!geometry_check(&changed, error))
        return false;
    *geometry = changed;
    return true;
}

void geometry_flags_clear(struct geometry_flags *flags) {
    g_free(flags->line_size);
    g_free(flags->l1);
    g_free(flags->l2);
    g_free(flags->llc);
    g_free(flags->tlb);
    *flags = (struct geometry_flags){0};
}

static bool is_power_of_two_within(uint64_t value, uint64_t low, uint64_t high) {
    return value >= low && value <= high && (value & (value - 1)) == 0;
}

static bool check_shape(const struct cache_shape *shape, const char *flag, uint64_t entry_size,
                        uint64_t size_max, GError **error) {
    if (shape->ways < 1 || shape->ways > WAYS_MAX)
        return fail_with(error, ERROR_USAGE, "%s has %u ways; give 1 to %d", flag, shape->ways,
                         WAYS_MAX);
    uint64_t set_size = shape->ways * entry_size;
    if (!shape->size || shape->size > size_max || shape->size % set_size)
        return fail_with(
            error, ERROR_USAGE,
            "%s is no whole number of %u-way sets; give a multiple of %" G_GUINT64_FORMAT
            ", up to %" G_GUINT64_FORMAT,
            flag, shape->ways, set_size, size_max);
    return true;
}

bool geometry_check(const struct geometry *geometry, GError **error) {
    if (!is_power_of_two_within(geometry->line_size, LINE_SIZE_MIN, LINE_SIZE_MAX))
        return fail_with(error, ERROR_USAGE, "--line-size is %u; give a power of two from %d to %d",
                         geometry->line_size, LINE_SIZE_MIN, LINE_SIZE_MAX);
    if (!is_power_of_two_within(geometry->page_size, PAGE_SIZE_MIN, PAGE_SIZE_MAX))
        return fail(error, "no machine has pages of %u bytes", geometry->page_size);
    if (!check_shape(&geometry->l1, "--l1", geometry->line_size, CACHE_SIZE_MAX, error) ||
        !check_shape(&geometry->l2, "--l2", geometry->line_size, CACHE_SIZE_MAX, error) ||
        !check_shape(&geometry->llc, "--llc", geometry->line_size, CACHE_SIZE_MAX, error) ||
        !check_shape(&geometry->tlb, "--tlb", 1, TLB_ENTRIES_MAX, error))
        return false;
    if (geometry->l1.size > geometry->l2.size)
        return fail_with(error, ERROR_USAGE, "L1 is larger than L2; lower --l1 or raise --l2");
    if (geometry->l2.size > geometry->llc.size)
        return fail_with(error, ERROR_USAGE,
                         "L2 is larger than the LLC; lower --l2 or raise --llc");
    return true;
}

enum level geometry_level_holding(const struct geometry *geometry, double bytes) {
    return bytes <= (double)geometry->l1.size    ? LEVEL_L1
           : bytes <= (double)geometry->l2.size  ? LEVEL_L2
           : bytes <= (double)geometry->llc.size ? LEVEL_LLC
           : bytes > (double)geometry->llc.size  ? LEVEL_DRAM
                                                 : LEVEL_UNKNOWN; /* NAN */
}

const char *level_name(enum level level) {
    static const char *const names[LEVEL_COUNT] = {NULL, "l1", "l2", "llc", "dram", "peer"};
    return (unsigned)level < LEVEL_COUNT ? names[level] : NULL;
}
