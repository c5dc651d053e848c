#include "probe/sources/sim/tool/channel.h"

#include "probe/sources/sim/tool/valgrind.h"

static struct {
    int fd;
    bool muted;
    uint64_t origin;
    uint32_t used; /* of the packet's messages */
    struct {
        struct wire_header header;
        char messages[WIRE_PACKET_SIZE - sizeof(struct wire_header)];
    } packet;
} channel;

void channel_open(int fd, uint64_t origin) {
    channel.origin = origin;
    channel.fd = VG_(safe_fd)(fd);
    VG_(fcntl)(channel.fd, VKI_F_SETFD, 0);

    static char option[32];
    VG_(snprintf)(option, sizeof option, WIRE_OPTION_SOCKET "%d", channel.fd);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **argument = VG_(indexXA)(VG_(args_for_valgrind), i);
        if (VG_STREQN(sizeof WIRE_OPTION_SOCKET - 1, *argument, WIRE_OPTION_SOCKET))
            *argument = option;
    }
}

uint64_t channel_now(void) {
    struct vki_timespec now;
    VG_(clock_gettime)(&now, VKI_CLOCK_MONOTONIC);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec - channel.origin;
}

void channel_put(const struct wire_message *message, const char *text) {
    uint32_t text_size = text ? VG_MIN(VG_(strlen)(text), WIRE_TEXT_MAX) : 0;
    if (channel.used + sizeof *message + text_size > sizeof channel.packet.messages)
        channel_send();
    struct wire_message sized = *message;
    sized.text_size = text_size;
    __builtin_memcpy(channel.packet.messages + channel.used, &sized, sizeof sized);
    channel.used += sizeof sized;
    VG_(memcpy)(channel.packet.messages + channel.used, text, text_size);
    channel.used += text_size;
}

void channel_put_record(struct record record, const char *text) {
    channel_put(&(struct wire_message){WIRE_RECORD, .record = record}, text);
}

void channel_count_instructions(uint64_t count) {
    channel.packet.header.instructions += count;
}

void channel_send(void) {
    channel.packet.header.magic = WIRE_MAGIC;
    channel.packet.header.pid = VG_(getpid)();
    Int size = sizeof channel.packet.header + channel.used, result = -VKI_EINTR;
    while (!channel.muted && result == -VKI_EINTR)
        result = VG_(write)(channel.fd, &channel.packet, size);
    channel.muted |= result < 0;
    channel.packet.header.instructions = channel.used = 0;
}

bool channel_is_asked(void) {
    struct vki_pollfd socket = {.fd = channel.fd, .events = VKI_POLLIN};
    return !channel.muted && !sr_isError(VG_(poll)(&socket, 1, 0)) && socket.revents;
}

void channel_mute(void) {
    channel.muted = true;
}
