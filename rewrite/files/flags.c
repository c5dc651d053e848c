#include "rewrite/files/flags.h"

#include "rewrite/files/sources.h"

/* Each list is of words between spaces. */

/* The value is joined on or is the next word. No name comes after one that it starts with. */
static const char *const KEPT_WITH_VALUE[] = {"-D",           "-U",
                                              "-I",           "-isystem",
                                              "-iquote",      "-idirafter",
                                              "-isysroot",    "-imacros",
                                              "-iprefix",     "-iwithprefixbefore",
                                              "-iwithprefix", "-include-pch",
                                              "-include",     "-target",
                                              "--sysroot",    NULL};
static const char DROPPED_WITH_VALUE[] =
    " -o -x -MF -MT -MQ -MJ -L -l -T -u -z -e -B -A -F -Xlinker -Xassembler -Xclang -Xpreprocessor"
    " -Xanalyzer -mllvm --param -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper -specs -arch"
    " -imultilib -imultiarch -ivfsoverlay --serialize-diagnostics --config --output -load -plugin ";
static const char KEPT[] =
    " -nostdinc -nostdinc++ -nostdlibinc -undef -trigraphs -pthread -m32 -m64 -mx32 -malign-double"
    " -mms-bitfields -mno-ms-bitfields -mlong-double-64 -mlong-double-80 -mlong-double-128"
    " -O -O0 -O1 -O2 -O3 -Os -Oz -Og -Ofast -stdlib=libc++ -stdlib=libstdc++ -ffreestanding"
    " -fhosted ";
static const char *const KEPT_PREFIXES[] = {
    "--target=",          "--gcc-toolchain=",  "-fpack-struct=",
    "-faligned-new=",     "-ftemplate-depth=", "-fconstexpr-depth=",
    "-fconstexpr-steps=", "-fbracket-depth=",  NULL};
/* After -f or -fno-. */
static const char SWITCHES[] =
    " signed-char unsigned-char short-enums short-wchar pack-struct ms-extensions aligned-new"
    " aligned-allocation sized-deallocation exceptions rtti PIC pic PIE pie char8_t gnu89-inline"
    " fast-math finite-math-only math-errno builtin asm gnu-keywords operator-names access-control"
    " dollars-in-identifiers blocks declspec coroutines-ts threadsafe-statics inline ";
/* After -m or -mno-. These and the processors are the ones that clang 14 knows. */
static const char FEATURES[] =
    " 3dnow 3dnowa adx aes amx-bf16 amx-int8 amx-tile avx avx2 avx512bf16 avx512bitalg avx512bw"
    " avx512cd avx512dq avx512er avx512f avx512fp16 avx512ifma avx512pf avx512vbmi avx512vbmi2"
    " avx512vl avx512vnni avx512vp2intersect avx512vpopcntdq avxvnni bmi bmi2 cldemote clflushopt"
    " clwb clzero crc32 cx16 enqcmd f16c fma fma4 fsgsbase fxsr gfni hreset invpcid kl lwp lzcnt"
    " mmx movbe movdir64b movdiri mwaitx pclmul pconfig pku popcnt prefetchwt1 prfchw ptwrite rdpid"
    " rdrnd rdseed rtm sahf serialize sgx sha shstk sse sse2 sse3 sse4 sse4.1 sse4.2 sse4a ssse3"
    " tbm tsxldtrk uintr vaes vpclmulqdq waitpkg wbnoinvd widekl xop xsave xsavec xsaveopt xsaves ";
static const char PROCESSORS[] =
    " native alderlake amdfam10 athlon64 atom barcelona bdver1 bdver2 bdver3 bdver4 bonnell"
    " broadwell btver1 btver2 cannonlake cascadelake cooperlake core-avx-i core-avx2 core2 corei7"
    " corei7-avx goldmont goldmont-plus haswell i386 i486 i586 i686 icelake-client icelake-server"
    " ivybridge k8 knl knm nehalem nocona opteron penryn pentium4 prescott rocketlake sandybridge"
    " sapphirerapids silvermont skylake skylake-avx512 tigerlake tremont westmere x86-64 x86-64-v2"
    " x86-64-v3 x86-64-v4 znver1 znver2 znver3 armv8-a armv8.1-a armv8.2-a armv8.3-a armv8.4-a"
    " armv8.5-a armv8.6-a armv8.7-a armv8.8-a armv9-a ";
static const char C_STANDARDS[] = " 89 90 99 9x 11 1x 17 18 2x ";
static const char CXX_STANDARDS[] = " 98 03 0x 11 1y 14 1z 17 2a 20 2b ";

/* The nearest that clang 14 has. */
static const char *const RENAMED[][2] = {
    {"-march=znver4", "-march=icelake-server"},
    {"-march=znver5", "-march=icelake-server"},
    {"-march=raptorlake", "-march=alderlake"},
    {"-march=meteorlake", "-march=alderlake"},
    {"-march=arrowlake", "-march=alderlake"},
    {"-march=sierraforest", "-march=alderlake"},
    {"-march=emeraldrapids", "-march=sapphirerapids"},
    {"-march=graniterapids", "-march=sapphirerapids"},
    {"-fplan9-extensions", "-fms-extensions"},
    {"-O4", "-O3"},
    {"--std", "-std"},
    {"--include", "-include"},
    {"--define-macro", "-D"},
    {"--undefine-macro", "-U"},
    {"--include-directory", "-I"},
    /* Under -fopenmp, libclang does not visit the statements of a parallel region. */
    {"-fopenmp", "-D_OPENMP=201511"},
    {"-fopenmp=libomp", "-D_OPENMP=201511"},
    {"-fopenmp=libgomp", "-D_OPENMP=201511"},
};

static bool is_listed(const char *list, const char *word) {
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return !strchr(word, ' ') && strstr(list, spaced);
}

/* What follows the prefix, or NULL. */
static const char *after(const char *word, const char *prefix) {
    return g_str_has_prefix(word, prefix) ? word + strlen(prefix) : NULL;
}

static const char *prefix_of(const char *word, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(word, *prefixes))
        prefixes++;
    return *prefixes;
}

static const char *renamed(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(RENAMED); i++)
        if (g_str_equal(word, RENAMED[i][0]))
            return RENAMED[i][1];
    return word;
}

size_t flags_width(const char *const *word) {
    const char *name = renamed(*word);
    return 1 + (word[1] && (g_strv_contains(KEPT_WITH_VALUE, name) || g_str_equal(name, "-std") ||
                            is_listed(DROPPED_WITH_VALUE, name)));
}

static bool is_switch(const char *word, const char *on, const char *off, const char *names) {
    const char *name = after(word, off) ?: after(word, on);
    return name && is_listed(names, name);
}

static bool is_kept(const char *word) {
    const char *march = after(word, "-march=");
    g_autofree char *processor = march ? g_strndup(march, strcspn(march, "+")) : NULL;
    return is_listed(KEPT, word) || prefix_of(word, KEPT_PREFIXES) ||
           is_switch(word, "-f", "-fno-", SWITCHES) || is_switch(word, "-m", "-mno-", FEATURES) ||
           (processor && is_listed(PROCESSORS, processor));
}

/* NULL if it is the other language's, which gcc ignores. */
static char *standard_named(const char *name, bool is_cxx) {
    const char *iso = after(name, "iso9899:"), *gnu = after(name, "gnu");
    if (iso)
        return is_cxx ? NULL
                      : g_strconcat("c",
                                    after(iso, "1999")   ? "99"
                                    : after(iso, "199")  ? "89"
                                    : after(iso, "2011") ? "11"
                                                         : "17",
                                    NULL);
    const char *rest = gnu ?: after(name, "c") ?: "", *cxx = after(rest, "++"), *year = cxx ?: rest;
    if (!*year || is_cxx != (cxx != NULL))
        return NULL;
    if (!is_listed(is_cxx ? CXX_STANDARDS : C_STANDARDS, year))
        year = is_cxx ? "2b" : "2x";
    return g_strconcat(gnu ? "gnu" : "c", is_cxx ? "++" : "", year, NULL);
}

static const char *default_standard(const struct compiler *compiler, bool is_cxx) {
    if (!is_cxx)
        return !compiler->is_clang && compiler->version >= 15 ? "gnu2x" : "gnu17";
    unsigned first_with_17 = compiler->is_clang ? 16 : 11;
    return compiler->version && compiler->version < first_with_17 ? "gnu++14" : "gnu++17";
}

struct translation {
    const char *folder;
    bool is_cxx;
    char *standard;
    GPtrArray *kept;
    GPtrArray *passed_on; /* through -Wp, -Xpreprocessor or -Xclang */
};

static void keep(struct translation *t, const char *word) {
    g_ptr_array_add(t->kept, g_strdup(word));
}

/* Past the driver, which would take another compiler's precompiled header that lies beside it. */
static void keep_include(struct translation *t, const char *header) {
    if (g_ptr_array_find_with_equal_func(t->kept, header, g_str_equal, NULL))
        return;
    const char *words[] = {"-Xclang", "-include", "-Xclang", header};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        keep(t, words[i]);
}

static void keep_source_of_precompiled(struct translation *t, const char *precompiled) {
    const char *dot = strrchr(precompiled, '.');
    g_autofree char *header = g_strndup(precompiled, dot ? dot - precompiled : 0);
    g_autofree char *path = path_from(t->folder, header);
    keep_include(t, g_file_test(path, G_FILE_TEST_IS_REGULAR) ? header : path_base(header));
}

static void keep_with_value(struct translation *t, const char *name, const char *value) {
    bool is_sysroot = g_str_equal(name, "--sysroot");
    value += is_sysroot && *value == '=';
    /* clang has no -I-, and would read more options from a word that starts with @. */
    if (!*value || *value == '-' || *value == '@')
        return;
    if (g_str_equal(name, "-include")) {
        keep_include(t, value);
    } else if (g_str_equal(name, "-include-pch")) {
        keep_source_of_precompiled(t, value);
    } else if (is_sysroot || strlen(name) == 2) {
        g_ptr_array_add(t->kept, g_strconcat(name, is_sysroot ? "=" : "", value, NULL));
    } else {
        keep(t, name);
        keep(t, value);
    }
}

static void set_standard(struct translation *t, const char *name) {
    char *standard = standard_named(name, t->is_cxx);
    if (standard) {
        g_free(t->standard);
        t->standard = standard;
    }
}

static void translate_option(struct translation *t, const char *word, const char *value) {
    const char *name = prefix_of(word, KEPT_WITH_VALUE);
    if (name)
        keep_with_value(t, name, value ?: word + strlen(name));
    else if (g_str_has_prefix(word, "-std=") || g_str_has_prefix(word, "--std="))
        set_standard(t, strchr(word, '=') + 1);
    else if (value && g_str_equal(word, "-std"))
        set_standard(t, value);
    else if (g_str_equal(word, "-ansi"))
        set_standard(t, t->is_cxx ? "c++98" : "c89");
    else if (is_kept(word))
        keep(t, word);
}

static void translate(struct translation *t, const char *const *words) {
    for (; *words; words += flags_width(words)) {
        const char *value = flags_width(words) > 1 ? words[1] : NULL;
        const char *list = after(*words, "-Wp,");
        if (t->passed_on && list) {
            g_autofree char **inner = g_strsplit(list, ",", 0);
            for (char **word = inner; *word; word++)
                g_ptr_array_add(t->passed_on, *word);
        } else if (t->passed_on && value && is_listed(" -Xclang -Xpreprocessor ", *words)) {
            g_ptr_array_add(t->passed_on, g_strdup(value));
        } else {
            translate_option(t, renamed(*words), value);
        }
    }
}

/* Shows clang one of the headers that only gcc has, as if it lay in /usr/include. With their whole
 * folder in its path, clang's own <stdatomic.h> would give way to gcc's, which it cannot parse. */
static void lend_gcc_header(struct translation *t, const char *name) {
    const char *folder = compiler_gcc_headers();
    if (!folder || !path_has_entry(folder, name) || path_has_entry("/usr/include", name))
        return;
    keep(t, "-Xclang");
    keep(t, "-remap-file");
    keep(t, "-Xclang");
    g_ptr_array_add(t->kept, g_strdup_printf("/usr/include/%s;%s/%s", name, folder, name));
}

static void imitate_gcc(struct translation *t) {
    lend_gcc_header(t, "omp.h");
    lend_gcc_header(t, "quadmath.h");
    keep(t, "-D__malloc__(...)="); /* its <omp.h> gives this attribute an argument */
    if (t->is_cxx && !is_listed(" 98 03 0x 11 ", strrchr(t->standard, '+') + 1))
        g_ptr_array_insert(t->kept, 0, g_strdup("-fsized-deallocation"));
}

char **flags_for_clang(const struct compiler *compiler, const char *const *options, bool is_cxx,
                       const char *folder) {
    g_autoptr(GPtrArray) passed_on = g_ptr_array_new_with_free_func(g_free);
    struct translation t = {folder, is_cxx, g_strdup(default_standard(compiler, is_cxx)),
                            g_ptr_array_new(), passed_on};
    if (*compiler->target)
        g_ptr_array_add(t.kept, g_strconcat("--target=", compiler->target, NULL));
    translate(&t, options);
    g_ptr_array_add(passed_on, NULL);
    t.passed_on = NULL;
    translate(&t, (const char *const *)passed_on->pdata);
    if (!compiler->is_clang)
        imitate_gcc(&t);
    g_ptr_array_insert(t.kept, 0, g_strdup("-x"));
    g_ptr_array_insert(t.kept, 1, g_strdup(is_cxx ? "c++" : "c"));
    g_ptr_array_insert(t.kept, 2, g_strconcat("-std=", t.standard, NULL));
    g_free(t.standard);
    g_ptr_array_add(t.kept, NULL);
    return (char **)g_ptr_array_free(t.kept, false);
}
