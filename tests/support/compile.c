#include "tests/support/compile.h"

#include "tests/support/unit.h"

#include <glib/gstdio.h>
#include <unistd.h>

static void skip_without(const char *compiler) {
    char *path = g_find_program_in_path(compiler);
    bool found = path;
    g_free(path);
    if (!found) {
        print_message("%s is not installed\n", compiler);
        skip();
    }
}

static bool compile(const char *code, enum language language, const char *compiler,
                    const char *flags, const char *output) {
    static const char *const patterns[] = {"codeXXXXXX.c", "codeXXXXXX.cpp", "codeXXXXXX.rs",
                                           "codeXXXXXX.go"};
    static const char *const standards[] = {"-std=gnu11", "-std=gnu++17",
                                            "--edition=2021 --crate-name=code", "build"};
    skip_without(compiler);
    g_autofree char *source = NULL;
    close(g_file_open_tmp(patterns[language], &source, NULL));
    g_file_set_contents(source, code, -1, NULL);
    if (language == LANGUAGE_CXX)
        compiler = strcmp(compiler, "gcc") ? "clang++" : "g++";

    g_autofree char *input = g_shell_quote(source), *beside = g_strconcat(source, ".out", NULL);
    g_autofree char *target = g_shell_quote(output ? output : beside);
    g_autofree char *command =
        g_strjoin(" ", compiler, standards[language], flags, "-o", target, input, NULL);
    int status;
    bool built = g_spawn_command_line_sync(command, NULL, NULL, &status, NULL) && status == 0;
    g_unlink(source);
    g_unlink(beside);
    return built;
}

bool code_compiles(const char *code, enum language language, const char *compiler) {
    return compile(code, language, compiler,
                   language == LANGUAGE_RUST ? "--crate-type=lib --emit=metadata -Dwarnings"
                   : language == LANGUAGE_GO ? ""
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

bool code_runs(const char *code, enum language language) {
    g_autofree char *program = NULL;
    close(g_file_open_tmp("programXXXXXX", &program, NULL));
    int status;
    bool ran = compile(code, language, "gcc", "-fsanitize=address,undefined -fno-sanitize-recover",
                       program) &&
               g_spawn_sync(NULL, (char *[]){program, NULL}, NULL, 0, NULL, NULL, NULL, NULL,
                            &status, NULL) &&
               status == 0;
    g_unlink(program);
    return ran;
}

void skip_without_go(void) {
    skip_without("go");
}

void skip_without_rustc(void) {
    skip_without("rustc");
}
