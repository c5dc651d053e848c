#include "probe/sources/sim/sim.h"

#include "core/base/installed.h"
#include "core/base/text.h"
#include "probe/live/held_files.h"
#include "probe/sources/sim/model/model.h"
#include "probe/sources/sim/receiver.h"
#include "probe/target/clock.h"
#include "probe/target/target.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PACKETS_PER_POLL = 256,
    PROGRESS_QUIET_US = 1000000,
    PROGRESS_US = 250000,
    /* How long processes that outlive the program get to answer, at each packet and in all. */
    STRAGGLER_SILENCE_MS = 3000,
    STRAGGLER_US = 10000000,
};

struct simulation {
    struct session *session;
    struct sim_receiver *receiver;
    GPollFD socket;
    int64_t next_progress;
};

static char *find_tool(GError **error) {
    char *path = installed_file("dodprof-sim");
    if (!path)
        (void)fail_with(error, ERROR_UNAVAILABLE,
                        "the simulator, dodprof-sim, is missing; install Valgrind's development "
                        "files (valgrind on Debian and Ubuntu, valgrind-devel on Fedora), then "
                        "build dodprof again");
    return path;
}

bool sim_available(GError **error) {
    g_autofree char *tool = find_tool(error);
    return tool;
}

static char **tool_arguments(const char *tool, const struct probe_options *options, int socket,
                             uint64_t origin) {
    const struct geometry *geometry = &options->geometry;
    g_autoptr(GString) shape = g_string_new(WIRE_OPTION_GEOMETRY);
    g_string_append_printf(shape, "%u,%u", geometry->line_size, geometry->page_size);
    const struct cache_shape levels[] = {geometry->l1, geometry->l2, geometry->llc, geometry->tlb};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        g_string_append_printf(shape, ",%" PRIu64 ",%u", levels[i].size, levels[i].ways);
    g_autofree char *socket_option = g_strdup_printf(WIRE_OPTION_SOCKET "%d", socket);
    g_autofree char *origin_option = g_strdup_printf(WIRE_OPTION_ORIGIN "%" PRIu64, origin);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    /* On Arm, the trace's own stores could make an exclusive pair fail for ever. */
    g_strv_builder_add_many(builder, tool, "--tool=dodprof", "--command-line-only=yes", "--quiet",
                            "--vgdb=no", "--fair-sched=yes", "--trace-children=yes",
                            "--max-threads=1024", "--sim-hints=fallback-llsc", shape->str,
                            socket_option, origin_option, "--", NULL);
    g_strv_builder_addv(builder, (const char **)options->argv);
    return g_strv_builder_end(builder);
}

/* Takes some of what has arrived. Closes the socket once every process has let go of it. */
static void receive(struct simulation *simulation) {
    char packet[WIRE_PACKET_SIZE];
    for (int i = 0; i < PACKETS_PER_POLL && simulation->socket.fd >= 0; i++) {
        ssize_t size = recv(simulation->socket.fd, packet, sizeof packet, MSG_DONTWAIT);
        if (size > 0) {
            sim_receiver_add(simulation->receiver, packet, size);
        } else if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
            return;
        } else {
            close(simulation->socket.fd);
            simulation->socket.fd = -1;
        }
    }
}

static void show(const struct simulation *simulation, const char *line) {
    const struct probe_listener *listener = &simulation->session->options->listener;
    if (listener->progress)
        listener->progress(listener->context, line);
}

static void show_progress(struct simulation *simulation) {
    int64_t now = g_get_monotonic_time();
    if (now < simulation->next_progress)
        return;
    simulation->next_progress = now + PROGRESS_US;
    uint64_t instructions = sim_receiver_totals(simulation->receiver)->instructions;
    g_autofree char *line =
        g_strdup_printf("simulated %s instructions", text_count(instructions).text);
    show(simulation, line);
}

static void collect_stragglers(struct simulation *simulation) {
    if (simulation->socket.fd >= 0)
        shutdown(simulation->socket.fd, SHUT_WR);
    int64_t deadline = g_get_monotonic_time() + STRAGGLER_US;
    do
        receive(simulation);
    while (
        simulation->socket.fd >= 0 && g_get_monotonic_time() < deadline &&
        g_poll(&simulation->socket, 1,
               sim_receiver_totals(simulation->receiver)->incomplete ? STRAGGLER_SILENCE_MS : 0));
}

/* Returns the target's wait status, and closes the socket. */
static int follow(struct simulation *simulation, struct target *target) {
    simulation->next_progress = g_get_monotonic_time() + PROGRESS_QUIET_US;
    while (target_wait(target, &simulation->socket, 1, PROGRESS_US)) {
        receive(simulation);
        show_progress(simulation);
    }
    collect_stragglers(simulation);
    show(simulation, NULL);
    if (simulation->socket.fd >= 0)
        close(simulation->socket.fd);
    return target_finish(target);
}

static char *explain_undecodable(const struct wire_undecodable *instruction) {
    return g_strdup_printf(
        "the program reached %s at 0x%" PRIx64 ", which Valgrind cannot run; rebuild it with "
        "-march=%s (not -march=native), or use --source timer",
        instruction->is_avx512 ? "an AVX-512 instruction" : "an instruction", instruction->ip,
        host_architecture == &architecture_x86_64 ? "x86-64-v3" : "armv8.1-a");
}

static bool judge(struct session *session, const struct sim_totals *totals, int status,
                  GError **error) {
    if (!totals->processes)
        return fail(error,
                    "the simulator could not start %s; it runs %s programs that are not "
                    "set-id, so try --source timer",
                    session->program, host_architecture->name);
    if (totals->sanitized && status)
        return fail(error, "Valgrind cannot run a program that is built with ASan or TSan; rebuild "
                           "it without -fsanitize, or use --source timer");
    if (totals->undecodable.ip) {
        g_autofree char *cause = explain_undecodable(&totals->undecodable);
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGILL)
            return fail(error, "%s", cause);
        session_note(session, 0, "%s", cause);
    }
    session_note_crash(session, totals->crash);
    if (totals->incomplete)
        session_note(session, BLIND_TO_PART,
                     "the counts of %u of %u processes are missing: a process reports as it "
                     "exits, and cannot if it gets SIGKILL, is set-id or sleeps on after the "
                     "program has ended; let each exit, or use --source timer",
                     totals->incomplete, totals->processes);
    if (totals->share_memory)
        session_note(session, BLIND_TO_PART,
                     "processes had shared memory, and sharing between processes is not "
                     "simulated; use --source timer");
    if (totals->bad_packets)
        session_note(session, BLIND_TO_PART,
                     "some counts were unreadable, and are left out; check that "
                     "dodprof-sim comes from the same build as dodprof");
    return true;
}

static bool simulate(struct session *session, struct target *target, int socket, uint64_t origin,
                     GError **error) {
    struct held_files *files = held_files_new(session);
    SCOPED(code_map)
    code = code_map_new(session->sink, origin, LANDS_UNKNOWN, held_files_source(files));
    SCOPED(remapped_text) remapped = remapped_text_new(code);
    SCOPED(jit_names) jit = jit_names_new(session, code, files);
    struct sim_code_readers readers = {files, remapped, jit, origin};
    SCOPED(sim_receiver) receiver = sim_receiver_new(session->sink, code, &readers);
    struct simulation simulation = {session, receiver, .socket = {socket, G_IO_IN, 0}};
    int status = follow(&simulation, target);
    jit_names_finish(jit);
    held_files_finish(files);
    held_files_free(files);

    const struct sim_totals *totals = sim_receiver_totals(receiver);
    struct run_end end = {.time = clock_now() - origin,
                          .wait_status = status,
                          .instructions = totals->instructions,
                          .cycles = sim_busy_cycles(totals->instructions) + totals->stall_cycles};
    session->sink.put(session->sink.context, &(struct record){RECORD_RUN_END, .run_end = end});
    return judge(session, totals, status, error);
}

bool sim_record(struct session *session, enum transport transport, GError **error) {
    g_autofree char *tool = find_tool(error);
    if (!tool)
        return false;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot start the simulator: %s; raise ulimit -n", g_strerror(errno));

    uint64_t origin = clock_now();
    g_auto(GStrv) arguments = tool_arguments(tool, session->options, ends[1], origin);
    SCOPED(target) target = target_spawn(session, tool, arguments, NULL, ends[1], error);
    close(ends[1]);
    if (target)
        session_announce(session,
                         (struct run){.source = SOURCE_SIM,
                                      .transport = transport,
                                      .abilities = RUN_SEES_HITM | RUN_SEES_TLB | RUN_SEES_LEVELS |
                                                   RUN_WATCHES | RUN_FAIR_SCHEDULING});
    if (target && target_release(target, (struct launch_pause){0}, error))
        return simulate(session, target, ends[0], origin, error);
    close(ends[0]);
    return false;
}
