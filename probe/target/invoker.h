/* The user who ran dodprof through sudo. The target runs as that user, who also owns the file. */
#pragma once
#include "core/base/scoped.h"

#include <stdbool.h>
#include <sys/types.h>

struct invoker {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
    char *name, *home; /* NULL for a user with no entry in passwd */
};

/* NULL unless this is root on behalf of someone else. */
struct invoker *invoker_find(void);
void invoker_free(struct invoker *invoker);
DEFINE_SCOPED(invoker, invoker_free)

/* Takes an environment, and returns it with the user's own HOME, USER and LOGNAME. */
char **invoker_environment(const struct invoker *invoker, char **envp);
/* Gives up root for good. It is safe between fork and exec. */
bool invoker_become(const struct invoker *invoker);
