/* Runs a tuning session's builds, programs and editor, one at a time, and takes the signals that
 * would end the session, so that it can put the source back first. */
#pragma once
#include "cli/tune/written.h"

/* From here on such a signal ends the running child, and makes waiting for input fail. */
void interrupts_catch(void);
/* For a signal that another part of dodprof has caught. */
void interrupts_note(int signal_number);
/* The signal, or 0. */
int interrupts_received(void);
/* Fails with ERROR_CANCELLED once there has been one. */
bool interrupts_check(GError **error);

struct child_options {
    int input_fd, output_fd, error_fd; /* -1 for /dev/null */
    unsigned seconds_max;              /* it is then killed; 0 for no limit */
    bool takes_terminal;               /* with our own three streams, and with Ctrl-C to itself */
    struct written **written;          /* unless NULL, it is traced to fill this in */
    GArray *commands;                  /* or else to add each struct traced_command to this */
    const char *tunables;              /* its GLIBC_TUNABLES; NULL for our own */
};

struct child_outcome {
    int wait_status;
    bool timed_out;
    double seconds;
    /* With those of the children that it waited for. */
    double user_seconds, kernel_seconds;
    long page_faults;
};

/* Under sudo it runs as the invoking user, as a recorded program does. Fails if it cannot start,
 * and on an interrupt. */
bool child_run(char **argv, const struct child_options *options, struct child_outcome *outcome,
               GError **error);
/* After how many seconds a job that usually takes this long counts as hung. */
unsigned child_time_limit(double usual_seconds);
/* "exit status 2" or "signal 11 (Segmentation fault)". */
char *child_describe_status(int wait_status);
