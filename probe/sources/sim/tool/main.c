/* The Valgrind tool behind `--source sim`. dodprof runs it; see probe/sources/sim/sim.c. */
#include "probe/sources/sim/tool/channel.h"
#include "probe/sources/sim/tool/instrument.h"
#include "probe/sources/sim/tool/mappings.h"
#include "probe/sources/sim/tool/process.h"
#include "probe/sources/sim/tool/standalone.h"

static struct {
    int socket;
    uint64_t origin;
    struct geometry geometry;
} options = {.socket = -1};

static struct sim_machine *machine;

static uint64_t take_number(const HChar **text) {
    HChar *end;
    uint64_t number = VG_(strtoull10)(*text, &end);
    *text = end + (*end == ',');
    return number;
}

static void read_geometry(const HChar *text, struct geometry *geometry) {
    geometry->line_size = take_number(&text);
    geometry->page_size = take_number(&text);
    struct cache_shape *shapes[] = {&geometry->l1, &geometry->l2, &geometry->llc, &geometry->tlb};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        shapes[i]->size = take_number(&text);
        shapes[i]->ways = take_number(&text);
    }
}

static bool take_prefix(const HChar **text, const HChar *prefix) {
    SizeT length = VG_(strlen)(prefix);
    bool matches = VG_(check_clom)(cloP, *text, prefix, VG_STREQN(length, *text, prefix));
    *text += matches ? length : 0;
    return matches;
}

static Bool read_option(const HChar *text) {
    if (take_prefix(&text, WIRE_OPTION_SOCKET))
        options.socket = take_number(&text);
    else if (take_prefix(&text, WIRE_OPTION_ORIGIN))
        options.origin = take_number(&text);
    else if (take_prefix(&text, WIRE_OPTION_GEOMETRY))
        read_geometry(text, &options.geometry);
    else
        return False;
    return True;
}

static void print_usage(void) {
    VG_(printf)("This program is part of dodprof. Run `dodprof --source sim PROG`.\n");
}

static void start(void) {
    if (options.socket < 0 || !options.geometry.tlb.ways) {
        print_usage();
        VG_(exit)(2);
    }
    standalone_prepare_target();
    channel_open(options.socket, options.origin);
    machine = process_start(&options.geometry);
}

static IRSB *instrument(__attribute__((unused)) VgCallbackClosure *closure, IRSB *block,
                        __attribute__((unused)) const VexGuestLayout *layout,
                        const VexGuestExtents *extents,
                        __attribute__((unused)) const VexArchInfo *host,
                        __attribute__((unused)) IRType guest_word,
                        __attribute__((unused)) IRType host_word) {
    IRSB *instrumented = instrument_block(machine, block);
    for (UInt i = 0; i < extents->n_used; i++)
        mappings_announce(extents->base[i]);
    return instrumented;
}

static void finish(__attribute__((unused)) Int status) {
    process_finish();
}

/* With stderr closed, the core keeps that number for its log, and refuses the program any file
 * that gets it. */
static void drop_log_without_stderr(void) {
    static const HChar *const option = "--log-fd=-1";
    struct vg_stat status;
    if (VG_(fstat)(2, &status) != 0)
        VG_(addToXA)(VG_(args_for_valgrind), (const void *)&option);
}

static void describe_tool(void) {
    enum { TRANSLATION_BYTES = 320 };
    VG_(details_name)("dodprof-sim");
    VG_(details_version)(VERSION);
    VG_(details_description)("the cache simulator of dodprof");
    VG_(details_copyright_author)("It contains Valgrind's core, which is under the GNU GPL.");
    VG_(details_bug_reports_to)("the dodprof project");
    VG_(details_avg_translation_sizeB)(TRANSLATION_BYTES);
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(read_option, print_usage, print_usage);
    process_track();
    drop_log_without_stderr();
    /* Nothing unwinds from an access in compiled code. Generated code keeps Valgrind's default, as
     * run-time systems look at the registers when it faults. */
    VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
    /* A call that stores nothing shows only where it ends a block. */
    if (!SIM_CALLS_PUSH)
        VG_(clo_vex_control).guest_chase = False;
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
