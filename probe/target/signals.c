#include "probe/target/signals.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
static struct sigaction previous[G_N_ELEMENTS(caught)];
static volatile sig_atomic_t launched, received;

/* The terminal signals its whole foreground group, but a hang-up goes to the session's leader. */
static bool child_has_it_too(const siginfo_t *signal) {
    if (signal->si_code != SI_KERNEL)
        return signal->si_pid == launched;
    if (signal->si_signo == SIGHUP && getsid(0) == getpid())
        return false;
    return getpgid(launched) == getpgrp();
}

static void on_signal(int number, siginfo_t *signal, G_GNUC_UNUSED void *context) {
    int saved = errno;
    if (number != SIGUSR1 && number != SIGUSR2)
        received = number;
    if (launched && !child_has_it_too(signal))
        kill(launched, number);
    errno = saved;
}

void signals_catch(pid_t child) {
    launched = child;
    received = 0;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++) {
        sigaction(caught[i], NULL, &previous[i]);
        /* A script's `&` ignores SIGINT, yet `kill -INT` is how scripts end a recorder. */
        bool ends_attach = !child && caught[i] == SIGINT;
        if (previous[i].sa_handler != SIG_IGN || ends_attach)
            sigaction(caught[i], &action, NULL);
    }
}

int signals_received(void) {
    return received;
}

void signals_restore(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaction(caught[i], &previous[i], NULL);
}
