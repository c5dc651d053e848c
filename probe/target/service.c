#include "probe/target/service.h"

#include "core/base/list.h"
#include "probe/target/cgroup.h"
#include "probe/target/procfs.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

struct service {
    const struct probe_options *options;
    int *pidfds;   /* of the named processes; -1 where the kernel gave none */
    size_t exited; /* how many of them, from the first on */
    bool was_inhabited, emptied;
};

struct service *service_new(const struct probe_options *options) {
    struct service *service = g_new(struct service, 1);
    *service = (struct service){.options = options, .pidfds = g_new(int, options->pid_count)};
    for (size_t i = 0; i < options->pid_count; i++)
        service->pidfds[i] = (int)syscall(SYS_pidfd_open, options->pids[i], 0);
    return service;
}

void service_free(struct service *service) {
    for (size_t i = 0; i < service->options->pid_count; i++)
        if (service->pidfds[i] >= 0)
            close(service->pidfds[i]);
    g_free(service->pidfds);
    g_free(service);
}

static void add_once(GArray *pids, GHashTable *added, pid_t pid) {
    if (pid != getpid() && g_hash_table_add(added, GINT_TO_POINTER(pid)))
        g_array_append_val(pids, pid);
}

static void add_families(const struct probe_options *options, GArray *pids, GHashTable *added) {
    for (size_t i = 0; i < options->pid_count; i++)
        add_once(pids, added, options->pids[i]);
    g_autoptr(GHashTable) families = procfs_children();
    for (size_t i = 0; i < pids->len; i++) {
        const GArray *children =
            g_hash_table_lookup(families, GINT_TO_POINTER(g_array_index(pids, pid_t, i)));
        for (size_t child = 0; children && child < children->len; child++)
            add_once(pids, added, g_array_index(children, pid_t, child));
    }
}

static void add_cgroup(struct service *service, GArray *pids, GHashTable *added) {
    g_autoptr(GArray) members = cgroup_processes(service->options->cgroup);
    for (size_t i = 0; members && i < members->len; i++)
        add_once(pids, added, g_array_index(members, pid_t, i));
    service->emptied = !members || (service->was_inhabited && !pids->len);
    service->was_inhabited |= pids->len > 0;
}

GArray *service_processes(struct service *service) {
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    if (service->options->cgroup)
        add_cgroup(service, pids, added);
    else
        add_families(service->options, pids, added);
    return pids;
}

/* All must exit, so it is enough to wait for one at a time. */
int service_waker(const struct service *service) {
    return service->exited < service->options->pid_count ? service->pidfds[service->exited] : -1;
}

bool service_has_ended(struct service *service) {
    const struct probe_options *options = service->options;
    if (options->cgroup)
        return service->emptied;
    for (; service->exited < options->pid_count; service->exited++) {
        struct pollfd exit = {.fd = service_waker(service), .events = POLLIN};
        if (poll(&exit, 1, 0) <= 0 &&
            (kill(options->pids[service->exited], 0) == 0 || errno != ESRCH))
            return false;
    }
    return true;
}

char *service_ending(const struct service *service) {
    const struct probe_options *options = service->options;
    if (options->cgroup)
        return g_strdup("the cgroup has no process left");
    return options->pid_count == 1
               ? g_strdup_printf("process %d exited", options->pids[0])
               : g_strdup_printf("all %zu named processes exited", options->pid_count);
}
