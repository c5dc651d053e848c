/* The tool's end of the socket to dodprof, and the run's clock. */
#pragma once
#include "probe/sources/sim/wire.h"

/* Also rewrites the socket's option, so that the tool finds it again after an exec. */
void channel_open(int fd, uint64_t origin);
/* Nanoseconds since the run began. */
uint64_t channel_now(void);

/* Adds to the current packet. `text` may be NULL. */
void channel_put(const struct wire_message *message, const char *text);
void channel_put_record(struct record record, const char *text);
void channel_count_instructions(uint64_t count);
/* Sends the current packet. If dodprof has gone, the target runs on and this does nothing. */
void channel_send(void);

/* Whether dodprof wants the counts now, since the program that it launched has ended. */
bool channel_is_asked(void);
/* Nothing more is sent. */
void channel_mute(void);
