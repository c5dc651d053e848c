/* Tells which compiler a command runs, and with which words, without running it. */
#pragma once
#include "core/base/error.h"

struct compiler {
    bool is_clang;
    bool is_cxx;      /* g++ and the like, which take a .c file for C++ */
    unsigned version; /* the major one; 0 if unknown */
    char target[64];  /* from a cross compiler's name; else "" */
};

/* The compiler's own word, past launchers such as ccache; NULL if the command runs none. */
const char *const *compiler_word(const char *const *argv);
struct compiler compiler_identify(const char *word, const char *folder);
/* The words, with each @file replaced by those in it. */
char **compiler_expand(const char *const *words, const char *folder);
/* Where the newest gcc of this machine keeps its own headers, or NULL. */
const char *compiler_gcc_headers(void);
