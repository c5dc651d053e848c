#include "probe/target/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

#define MEMBERS_FILE "cgroup.procs"

enum { ID_DIGITS = 64, ID_DIGITS_MIN = 4 };

/* Returns whether to go on to the cgroups below this one. */
typedef bool (*cgroup_visit)(void *context, const char *folder);

static void walk(const char *folder, cgroup_visit visit, void *context) {
    DIR *listing = visit(context, folder) ? opendir(folder) : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_type != DT_DIR || g_str_equal(entry->d_name, ".") ||
            g_str_equal(entry->d_name, ".."))
            continue;
        g_autofree char *below = g_build_filename(folder, entry->d_name, NULL);
        walk(below, visit, context);
    }
    closedir(listing);
}

/* Version 2 comes first: where both are mounted, its cgroups mirror those of version 1. */
static GPtrArray *hierarchies(void) {
    GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return roots;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        bool unified = g_str_equal(mount->mnt_type, "cgroup2");
        if (unified || g_str_equal(mount->mnt_type, "cgroup"))
            g_ptr_array_insert(roots, unified ? 0 : -1, g_strdup(mount->mnt_dir));
    }
    endmntent(mounts);
    return roots;
}

static bool is_unit(const char *folder_name, const char *name) {
    return g_str_has_prefix(folder_name, name) &&
           g_strv_contains((const char *[]){"", ".service", ".scope", NULL},
                           folder_name + strlen(name));
}

/* Runtimes name it ID or RUNTIME-ID.scope. Podman and CRI-O give its monitor the same id. */
static bool is_container(const char *folder_name, const char *name) {
    const char *dash = strrchr(folder_name, '-'), *id = dash ? dash + 1 : folder_name;
    return strlen(name) >= ID_DIGITS_MIN && strspn(id, "0123456789abcdef") == ID_DIGITS &&
           g_str_has_prefix(id, name) && !strstr(folder_name, "-conmon-");
}

struct search {
    const char *name;
    GPtrArray *found;
};

static bool match(void *context, const char *folder) {
    struct search *search = context;
    const char *folder_name = strrchr(folder, '/') + 1;
    if (!is_unit(folder_name, search->name) && !is_container(folder_name, search->name))
        return true;
    g_ptr_array_add(search->found, g_strdup(folder));
    return false;
}

static void try_folder(struct search *search, const char *parent) {
    g_autofree char *folder = g_build_filename(parent, search->name, NULL);
    g_autofree char *members = g_build_filename(folder, MEMBERS_FILE, NULL);
    if (access(members, F_OK) == 0 || errno == EACCES)
        g_ptr_array_add(search->found, g_canonicalize_filename(folder, NULL));
}

static bool check_found(const GPtrArray *found, const char *name, GError **error) {
    if (!found->len && strchr(name, '/'))
        return fail(error, "%s is not a cgroup; /proc/PID/cgroup gives the path of a process's",
                    name);
    if (!found->len)
        return fail(error,
                    "no cgroup, running unit or container id matches '%s'; start it, or look it up "
                    "with systemd-cgls or docker ps",
                    name);
    if (found->len > 1)
        return fail(error, "'%s' matches %u cgroups, such as %s and %s; give the path of one", name,
                    found->len, (char *)found->pdata[0], (char *)found->pdata[1]);
    g_autofree char *members = g_build_filename(found->pdata[0], MEMBERS_FILE, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(members, &text, NULL, &cause))
        return true;
    return fail(error, "cannot list the processes of %s: %s; %s", name, cause->message,
                cause->code == G_FILE_ERROR_ACCES   ? "use sudo"
                : cause->code == G_FILE_ERROR_MFILE ? "raise ulimit -n"
                                                    : "if it is threaded, name its parent");
}

char *cgroup_find(const char *name, GError **error) {
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) roots = hierarchies();
    struct search search = {name, found};
    bool is_path = strchr(name, '/');
    if (is_path)
        try_folder(&search, "");
    for (size_t i = 0; i < roots->len && !found->len; i++) {
        if (is_path)
            try_folder(&search, roots->pdata[i]);
        else
            walk(roots->pdata[i], match, &search);
    }
    if (!roots->len && !found->len) {
        (void)fail(error, "no cgroup file system is mounted here; run dodprof on the host, or name "
                          "the processes with -p");
        return NULL;
    }
    return check_found(found, name, error) ? g_strdup(found->pdata[0]) : NULL;
}

static bool add_members(void *pids, const char *folder) {
    g_autofree char *members = g_build_filename(folder, MEMBERS_FILE, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(members, &text, NULL, NULL))
        return false;
    for (char *rest = text; g_ascii_isdigit(*rest); rest += *rest == '\n') {
        pid_t pid = (pid_t)strtol(rest, &rest, 10);
        /* 0 stands for a process that this PID namespace does not see. */
        if (pid)
            g_array_append_val(pids, pid);
    }
    return true;
}

GArray *cgroup_processes(const char *folder) {
    if (access(folder, F_OK) != 0)
        return NULL;
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    walk(folder, add_members, pids);
    return pids;
}
