/* Finds the files that a program and its children write, or the compilers that they run, by
 * tracing them. */
#pragma once
#include "core/base/error.h"
#include "core/base/scoped.h"

#include <sys/types.h>

struct written_file {
    char *path;      /* its name at the end of the run */
    GBytes *content; /* only the new part, if it was appended to */
    bool appended;
};

struct written {
    GArray *files; /* struct written_file, in the order that they were opened */
    char *unseen;  /* why some are missing from them, or NULL */
};

/* Follows a child that called PTRACE_TRACEME before its exec until it ends, and leaves it to be
 * reaped. Only the thread that forked it may call this; processes that outlive the child are let go
 * when that thread ends. */
struct written *written_trace(pid_t child);
void written_free(struct written *written);
DEFINE_SCOPED(written, written_free)

struct traced_command {
    char *folder;
    char **argv; /* with its response files read */
};

/* A list of struct traced_command that owns its items. */
GArray *traced_commands_new(void);
/* Follows a child in the same way, and adds each compiler that it starts. Nothing stops at a system
 * call, so a build runs at nearly its usual speed. */
void written_trace_commands(pid_t child, GArray *commands);
