#include "probe/target/target.h"

#include "probe/target/launch.h"
#include "probe/target/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_US = 500000,
    SLEEP_MAX_US = 100000, /* how late a stop, or a signal that another thread took, is noticed */
    GRACE_US = 3000000,    /* from SIGTERM to SIGKILL */
};

struct target {
    struct session *session;
    pid_t pid;
    char *path;              /* NULL for an attach */
    struct service *service; /* NULL for a child */
    int gate;                /* -1 once released */
    int pidfd;               /* of a child; only wakes us, so -1 does no harm */
    bool catching, exited, declined;
    int wait_status;
    int64_t deadline, next_tick, kill_at; /* 0 for none */
    struct sigaction child_action;
};

static struct target *target_new(struct session *session, pid_t pid, const char *path, int gate) {
    struct target *target = g_new(struct target, 1);
    *target = (struct target){.session = session,
                              .pid = pid,
                              .path = g_strdup(path),
                              .gate = gate,
                              .service = path ? NULL : service_new(session->options),
                              .pidfd = path ? (int)syscall(SYS_pidfd_open, pid, 0) : -1,
                              .catching = !session->options->leave_signals,
                              .wait_status = -1};
    if (target->catching)
        signals_catch(path ? pid : 0);
    /* If whoever started us ignores SIGCHLD, the kernel would discard the exit status. */
    if (path)
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &target->child_action);
    return target;
}

struct target *target_spawn(struct session *session, const char *path, char **argv, char **envp,
                            int shared_fd, GError **error) {
    const struct probe_options *options = session->options;
    struct launch launch = {path, argv, envp, options->input_fd, options->output_fd, shared_fd};
    int gate;
    pid_t child = launch_hold(&launch, &gate, error);
    return child < 0 ? NULL : target_new(session, child, path, gate);
}

struct target *target_attach(struct session *session) {
    const struct probe_options *options = session->options;
    return target_new(session, options->pid_count == 1 ? *options->pids : 0, NULL, -1);
}

static void reap(struct target *target, int flags) {
    if (!target->exited)
        target->exited = TEMP_FAILURE_RETRY(waitpid(target->pid, &target->wait_status, flags)) != 0;
}

static void stop_catching(struct target *target) {
    if (!target->catching)
        return;
    target->catching = false;
    target->session->outcome->signal = signals_received();
    signals_restore();
}

void target_free(struct target *target) {
    if (target->gate >= 0) {
        kill(target->pid, SIGKILL);
        close(target->gate);
        reap(target, 0);
    }
    stop_catching(target);
    if (target->path)
        sigaction(SIGCHLD, &target->child_action, NULL);
    if (target->pidfd >= 0)
        close(target->pidfd);
    g_clear_pointer(&target->service, service_free);
    g_free(target->path);
    g_free(target);
}

pid_t target_pid(const struct target *target) {
    return target->pid;
}

struct service *target_service(const struct target *target) {
    return target->service;
}

bool target_release(struct target *target, struct launch_pause pause, GError **error) {
    double duration = target->session->options->duration;
    int64_t now = g_get_monotonic_time();
    target->deadline = duration > 0 ? now + (int64_t)(duration * G_USEC_PER_SEC) : 0;
    target->next_tick = now + TICK_US;
    if (target->gate < 0)
        return true;
    bool running = launch_release(target->pid, target->gate, target->path, pause,
                                  &target->session->outcome->launch_errno, error);
    close(target->gate);
    target->gate = -1;
    if (!running)
        reap(target, 0);
    return running;
}

static void sleep_on(struct target *target, GPollFD *fds, size_t count, int64_t timeout_us) {
    g_autofree struct pollfd *all = g_new0(struct pollfd, count + 1);
    for (size_t i = 0; i < count; i++)
        all[i] = (struct pollfd){.fd = fds[i].fd, .events = (short)fds[i].events};
    int waker = target->path ? target->pidfd : service_waker(target->service);
    all[count] = (struct pollfd){.fd = waker, .events = POLLIN};
    if (timeout_us < 0 || timeout_us > SLEEP_MAX_US)
        timeout_us = SLEEP_MAX_US;
    ppoll(all, count + 1, &(struct timespec){.tv_nsec = timeout_us * 1000}, NULL);
    for (size_t i = 0; i < count; i++)
        fds[i].revents = all[i].revents;

    if (target->path)
        reap(target, WNOHANG);
    else
        target->exited = service_has_ended(target->service);
}

static bool asked_to_end(const struct target *target, int64_t now) {
    return (target->deadline && now >= target->deadline) ||
           g_cancellable_is_cancelled(target->session->options->stop) ||
           (!target->path && target->catching && signals_received());
}

static void terminate_child(struct target *target, int64_t now) {
    if (!target->kill_at) {
        target->kill_at = now + GRACE_US;
        target->session->outcome->terminated = true;
        kill(target->pid, SIGTERM);
    } else if (now >= target->kill_at) {
        kill(target->pid, SIGKILL);
    }
}

bool target_wait(struct target *target, GPollFD *fds, size_t count, int64_t timeout_us) {
    if (!target->exited)
        sleep_on(target, fds, count, timeout_us);
    if (target->exited)
        return false;
    int64_t now = g_get_monotonic_time();
    if (asked_to_end(target, now)) {
        if (!target->path)
            return false;
        terminate_child(target, now);
    }
    const struct probe_listener *listener = &target->session->options->listener;
    if (listener->tick && !target->declined && now >= target->next_tick) {
        target->next_tick = now + TICK_US;
        target->declined = !listener->tick(listener->context);
    }
    return !target->declined;
}

int target_finish(struct target *target) {
    while (target->path && !target->exited)
        target_wait(target, NULL, 0, SLEEP_MAX_US);
    if (!target->path && target->exited) {
        g_autofree char *ending = service_ending(target->service);
        session_note(target->session, 0, "%s; what was sampled until then is kept", ending);
    }
    stop_catching(target);
    return target->session->outcome->wait_status = target->wait_status;
}
