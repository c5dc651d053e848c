#include "probe/target/invoker.h"

#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static bool read_id(const char *variable, guint64 *id) {
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, (uid_t)-2, id, NULL);
}

struct invoker *invoker_find(void) {
    guint64 uid, gid;
    if (geteuid() != 0 || !read_id("SUDO_UID", &uid) || !read_id("SUDO_GID", &gid) || uid == 0)
        return NULL;
    struct invoker *invoker = g_new0(struct invoker, 1);
    invoker->uid = uid;
    invoker->gid = gid;
    const struct passwd *entry = getpwuid(uid);
    if (!entry)
        return invoker;
    invoker->name = g_strdup(entry->pw_name);
    invoker->home = g_strdup(entry->pw_dir);
    while (getgrouplist(invoker->name, gid, invoker->groups, &invoker->group_count) < 0)
        invoker->groups = g_renew(gid_t, invoker->groups, invoker->group_count);
    return invoker;
}

void invoker_free(struct invoker *invoker) {
    g_free(invoker->groups);
    g_free(invoker->name);
    g_free(invoker->home);
    g_free(invoker);
}

char **invoker_environment(const struct invoker *invoker, char **envp) {
    if (!invoker->name)
        return envp;
    envp = g_environ_setenv(envp, "HOME", invoker->home, true);
    envp = g_environ_setenv(envp, "USER", invoker->name, true);
    return g_environ_setenv(envp, "LOGNAME", invoker->name, true);
}

bool invoker_become(const struct invoker *invoker) {
    return setgroups(invoker->group_count, invoker->groups) == 0 && setgid(invoker->gid) == 0 &&
           setuid(invoker->uid) == 0;
}
