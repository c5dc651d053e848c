#include "probe/sources/sim/receiver.h"

#include "core/base/list.h"

#include <string.h>

struct process {
    uint32_t pid;
    bool complete;
    int64_t burst; /* its latest, which its touches belong to; or NONE */
};

struct sim_receiver {
    struct record_sink sink;
    struct code_map *code;
    const struct sim_code_readers *readers;
    GHashTable *processes; /* by pid */
    uint32_t burst_count;
    uint64_t shared_until; /* when the last process with shared memory ended */
    struct sim_totals totals;
};

struct sim_receiver *sim_receiver_new(struct record_sink sink, struct code_map *code,
                                      const struct sim_code_readers *readers) {
    struct sim_receiver *receiver = g_new(struct sim_receiver, 1);
    *receiver = (struct sim_receiver){.sink = sink,
                                      .code = code,
                                      .readers = readers,
                                      .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return receiver;
}

void sim_receiver_free(struct sim_receiver *receiver) {
    g_hash_table_unref(receiver->processes);
    g_free(receiver);
}

const struct sim_totals *sim_receiver_totals(const struct sim_receiver *receiver) {
    return &receiver->totals;
}

static struct process *process_of(struct sim_receiver *receiver, uint32_t pid) {
    struct process *process = g_hash_table_lookup(receiver->processes, GUINT_TO_POINTER(pid));
    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){.pid = pid, .complete = true, .burst = NONE};
        g_hash_table_insert(receiver->processes, GUINT_TO_POINTER(pid), process);
        receiver->totals.processes++;
    }
    return process;
}

static void set_complete(struct sim_receiver *receiver, struct process *process, bool complete) {
    receiver->totals.incomplete += process->complete - complete;
    process->complete = complete;
}

static void see_code(struct sim_receiver *receiver, uint32_t pid, uint64_t ip) {
    if (receiver->readers)
        jit_names_see(receiver->readers->jit, pid, pid, ip);
}

static bool add_record(struct sim_receiver *receiver, struct process *process,
                       const struct wire_message *message, const char *text) {
    if (message->callers.count > CALLERS_MAX)
        return false;
    uint32_t callers = code_map_number_callers(receiver->code, &message->callers);
    struct record record = message->record;
    switch (record.kind) {
    case RECORD_FORK:
        record.fork.pid = process->pid;
        break;
    case RECORD_EXEC:
        record.exec.pid = process->pid;
        break;
    case RECORD_THREAD:
        record.thread.pid = process->pid;
        record.thread.name = text;
        break;
    case RECORD_SAMPLE:
        record.sample.pid = process->pid;
        record.sample.callers = callers;
        break;
    case RECORD_COUNTER_SET:
        record.counter_set.pid = process->pid;
        record.counter_set.callers = callers;
        see_code(receiver, process->pid, record.counter_set.ip);
        receiver->totals.stall_cycles += record.counter_set.cycles;
        break;
    case RECORD_BURST:
        record.burst.pid = process->pid;
        process->burst = receiver->burst_count++;
        break;
    case RECORD_TOUCH:
        if (process->burst == NONE)
            return false;
        record.touch.burst = process->burst;
        record.touch.callers = callers;
        break;
    default:
        return false;
    }
    receiver->sink.put(receiver->sink.context, &record);
    return true;
}

static void add_code(struct sim_receiver *receiver, uint32_t pid, const struct wire_code *code,
                     const char *path) {
    const struct sim_code_readers *readers = receiver->readers;
    struct perf_item item = {.type = PERF_RECORD_MMAP,
                             .pid = pid,
                             .tid = pid,
                             .time = code->time + (readers ? readers->origin : 0)};
    item.mmap = (struct perf_mmap){.start = code->start,
                                   .size = code->end - code->start,
                                   .file_offset = code->file_offset,
                                   .executable = true,
                                   .inode = code->inode,
                                   .path = path};
    code_map_add(receiver->code, &item);
    receiver->totals.sanitized |= strstr(path, "/libasan.so") || strstr(path, "/libtsan.so");
    if (!readers)
        return;
    remapped_text_add(readers->remapped, &item);
    const struct mapping *mapping = code_map_find(receiver->code, pid, code->start);
    if (mapping)
        held_files_keep(readers->files, mapping);
}

static void add_block(struct sim_receiver *receiver, uint32_t pid, uint64_t address) {
    const struct mapping *mapping = code_map_find(receiver->code, pid, address);
    if (!mapping || !receiver->readers)
        return;
    held_files_announce(receiver->readers->files, mapping, address);
    /* The counts come as the process ends, too late to find its perf map. */
    see_code(receiver, pid, address);
}

static bool add_message(struct sim_receiver *receiver, struct process *process,
                        const struct wire_message *message, const char *text) {
    set_complete(receiver, process, message->kind == WIRE_COMPLETE);
    switch (message->kind) {
    case WIRE_RECORD:
        return add_record(receiver, process, message, text);
    case WIRE_CODE:
        add_code(receiver, process->pid, &message->code, text);
        return true;
    case WIRE_BLOCK:
        add_block(receiver, process->pid, message->block);
        return true;
    case WIRE_UNDECODABLE:
        receiver->totals.undecodable = message->undecodable;
        return true;
    case WIRE_SHARED:
        receiver->totals.share_memory |= message->shared.from < receiver->shared_until;
        receiver->shared_until = MAX(receiver->shared_until, message->shared.to);
        return true;
    case WIRE_CRASH:
        receiver->totals.crash = message->crash;
        return true;
    case WIRE_COMPLETE:
        if (receiver->readers)
            jit_names_end(receiver->readers->jit, process->pid);
        code_map_forget(receiver->code, process->pid);
        return true;
    default:
        return false;
    }
}

static bool add_packet(struct sim_receiver *receiver, const char *at, const char *end) {
    struct wire_header header;
    if ((size_t)(end - at) < sizeof header)
        return false;
    memcpy(&header, at, sizeof header);
    if (header.magic != WIRE_MAGIC)
        return false;
    receiver->totals.instructions += header.instructions;
    struct process *process = process_of(receiver, header.pid);
    set_complete(receiver, process, false);

    for (at += sizeof header; at < end;) {
        struct wire_message message;
        char text[WIRE_TEXT_MAX + 1];
        if ((size_t)(end - at) < sizeof message)
            return false;
        memcpy(&message, at, sizeof message);
        at += sizeof message;
        if (message.text_size > MIN(end - at, WIRE_TEXT_MAX))
            return false;
        memcpy(text, at, message.text_size);
        text[message.text_size] = '\0';
        at += message.text_size;
        if (!add_message(receiver, process, &message, text))
            return false;
    }
    return true;
}

void sim_receiver_add(struct sim_receiver *receiver, const void *packet, size_t size) {
    receiver->totals.bad_packets += !add_packet(receiver, packet, (const char *)packet + size);
}
