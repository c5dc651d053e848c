#include "probe/target/session.h"

#include "core/arch/architecture.h"
#include "core/profile/command_line.h"
#include "core/profile/names.h"
#include "probe/target/procfs.h"

static void tell(const struct session *session, const char *line) {
    const struct probe_listener *listener = &session->options->listener;
    if (listener->notice)
        listener->notice(listener->context, line);
}

void session_tell(const struct session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tell(session, line);
}

static char *command_line(const struct probe_options *options) {
    g_auto(GStrv) words =
        options->argv ? g_strdupv(options->argv) : procfs_arguments(*options->pids);
    if (words && *words && options->keep_arguments)
        return g_strjoinv(" ", words);
    /* A running process may have put anything in its first word. */
    g_autofree char *program =
        options->argv ? g_strdup(*options->argv) : procfs_program(*options->pids);
    return command_line_brief(program, words && *words ? g_strv_length(words) - 1 : 0);
}

static char *target_name(const struct probe_options *options) {
    if (options->cgroup)
        return g_strconcat("cgroup ", strrchr(options->cgroup, '/') + 1, NULL);
    g_autofree char *first = command_line(options);
    return options->pid_count > 1
               ? g_strdup_printf("%s and %zu more", first, options->pid_count - 1)
               : g_steal_pointer(&first);
}

static void put_run(const struct session *session) {
    session->sink.put(session->sink.context, &(struct record){RECORD_RUN, .run = session->run});
}

void session_announce(struct session *session, struct run run) {
    const struct probe_options *options = session->options;
    g_free(session->command);
    run.command = session->command = target_name(options);
    run.command_is_public = true;
    run.attached = !options->argv;
    run.started_at = g_get_real_time() / G_USEC_PER_SEC;
    run.geometry = options->geometry;
    run.elf_machine = host_architecture->elf_machine;
    run.frame_function = options->frame_function;
    run.abilities |= RUN_TELLS_AVOIDABLE;
    session->run = run;
    put_run(session);

    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "using the %s source", source_name(run.source));
    if (run.source == SOURCE_SIM)
        g_string_append(line, ", which runs the program many times slower");
    else
        g_string_append(line,
                        run.transport == TRANSPORT_BPF ? " through eBPF" : " through a perf ring");
    if (run.frequency)
        g_string_append_printf(line, " at %u Hz", run.frequency);
    if (session->shortfall)
        g_string_append_printf(line, " (%s)", session->shortfall);
    tell(session, line->str);
}

void session_revise(struct session *session, enum run_ability ability, bool present) {
    session->run.abilities = (session->run.abilities & ~ability) | (present ? ability : 0);
    put_run(session);
}

void session_put_note(struct session *session, struct note note) {
    session->sink.put(session->sink.context, &(struct record){RECORD_NOTE, .note = note});
    tell(session, note.text);
}

void session_note(struct session *session, uint32_t blind_spots, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    session_put_note(session, (struct note){note, .blind_spots = blind_spots});
}

void session_note_crash(struct session *session, struct crash crash) {
    if (crash.signal)
        session_note(session, BLIND_TO_PART,
                     "process %u was ended by signal %u (%s), so the rest of its work did not run; "
                     "fix that, and record again",
                     crash.pid, crash.signal, g_strsignal((int)crash.signal));
}
