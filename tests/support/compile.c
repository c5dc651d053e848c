#include "tests/support/compile.h"

#include "tests/support/unit.h"

#include <glib/gstdio.h>
#include <unistd.h>

static bool compile(const char *code, enum language language, const char *compiler,
                    const char *flags, const char *output) {
    static const char *const patterns[] = {"codeXXXXXX.c", "codeXXXXXX.cpp", "codeXXXXXX.rs"};
    static const char *const standards[] = {"-std=gnu11", "-std=gnu++17",
                                            "--edition=2021 --crate-name=code"};
    g_autofree char *source = NULL;
    close(g_file_open_tmp(patterns[language], &source, NULL));
    g_file_set_contents(source, code, -1, NULL);
    if (language == LANGUAGE_CXX)
        compiler = strcmp(compiler, "gcc") ? "clang++" : "g++";

    g_autofree char *input = g_shell_quote(source), *beside = g_strconcat(source, ".out", NULL);
    g_autofree char *target = g_shell_quote(output ? output : beside);
    g_autofree char *command =
        g_strjoin(" ", compiler, standards[language], flags, input, "-o", target, NULL);
    int status;
    bool built = g_spawn_command_line_sync(command, NULL, NULL, &status, NULL) && status == 0;
    g_unlink(source);
    g_unlink(beside);
    return built;
}

bool code_compiles(const char *code, enum language language, const char *compiler) {
    return compile(code, language, compiler,
                   language == LANGUAGE_RUST ? "--crate-type=lib --emit=metadata -Dwarnings"
                                             : "-fsyntax-only -Wall -Werror -Wno-unused-function",
                   NULL);
}

bool code_builds(const char *code, enum language language, const char *compiler, const char *path) {
    return compile(code, language, compiler,
                   language == LANGUAGE_RUST
                       ? "-g -Awarnings"
                       : "-g -w -Wno-packed-bitfield-compat -fno-eliminate-unused-debug-types",
                   path);
}

void skip_without_rustc(void) {
    g_autofree char *rustc = g_find_program_in_path("rustc");
    if (!rustc) {
        print_message("rustc is not installed\n");
        skip();
    }
}
