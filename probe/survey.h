/* Finds out what this machine allows this user, by trying each thing. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct capability {
    const char *name;
    bool is_source;
    bool works;
    char *detail; /* what it gives, or else why it does not work and what would help */
};

/* Of struct capability: the sources in the order that `auto` tries them, and then the rest. */
GArray *survey_machine(void);
