#include "core/profile/schema.h"

#include "core/profile/profile.h"

/* Far above any real size, and low enough that sums and bit counts cannot overflow. */
#define BYTES_MAX (INT64_C(1) << 56)
#define SMALL_MAX (1 << 30)
#define LINE_MAX_BYTES 4096

#define RANGE(from, to, absent)                                                                    \
    .kind = SLOT_INTEGER, .low = (from), .high = (to), .missing = (absent)
#define UP_TO(to) RANGE(0, to, 0)
#define FLAG UP_TO(1)
#define ACCESS UP_TO(ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC)
#define BYTES UP_TO(BYTES_MAX)
#define SMALL UP_TO(SMALL_MAX)
#define ANY_32 UP_TO(UINT32_MAX)
#define ANY_64 RANGE(INT64_MIN, INT64_MAX, 0)
#define STRIDE RANGE(-BYTES_MAX, BYTES_MAX, 0)
#define COUNT RANGE(COUNT_UNKNOWN, INT64_MAX, COUNT_UNKNOWN)
#define NUMBER_OR_NONE RANGE(NONE, INT32_MAX, NONE)
#define POWER(from, to, absent) .kind = SLOT_POWER, .low = (from), .high = (to), .missing = (absent)
#define ALIGNMENT POWER(0, SMALL_MAX, 0)
#define INDEX_FROM(from, list)                                                                     \
    .kind = SLOT_INDEX, .low = (from), .high = INT32_MAX, .missing = NONE, .into = (list)
#define INDEX(list) INDEX_FROM(0, list)
#define INDEX_OR_NONE(list) INDEX_FROM(NONE, list)
#define SHARE .kind = SLOT_SHARE
#define REAL .kind = SLOT_REAL
#define TEXT .kind = SLOT_TEXT
#define LINES .kind = SLOT_LINES
#define STRUCT(tag) .kind = SLOT_STRUCT, .inner = tag##_slots
#define LIST_OF(type, ...)                                                                         \
    .kind = SLOT_LIST, .inner = &(const struct schema_slot) {                                      \
        .size = sizeof(type), __VA_ARGS__                                                          \
    }
#define STRUCTS(tag) LIST_OF(struct tag, STRUCT(tag))
#define INDICES(list) LIST_OF(int32_t, INDEX(list))

/* A member of the struct that OWNER names, and the key that it is stored under. The member can be
 * renamed; the key is in users' files, and stays. */
#define SLOT(key, name, ...)                                                                       \
    { key, offsetof(struct OWNER, name), sizeof((struct OWNER *)0)->name, __VA_ARGS__ }
#define SLOTS(tag, ...) static const struct schema_slot tag##_slots[] = {__VA_ARGS__, {0}}

// clang-format off
#define OWNER cache_shape
SLOTS(cache_shape,
      SLOT("size", size, BYTES),
      SLOT("ways", ways, ANY_32));
#undef OWNER

#define OWNER geometry
SLOTS(geometry,
      SLOT("line_size", line_size, POWER(8, LINE_MAX_BYTES, 64)),
      SLOT("page_size", page_size, POWER(1, SMALL_MAX, 4096)),
      SLOT("l1", l1, STRUCT(cache_shape)),
      SLOT("l2", l2, STRUCT(cache_shape)),
      SLOT("llc", llc, STRUCT(cache_shape)),
      SLOT("tlb", tlb, STRUCT(cache_shape)));
#undef OWNER

#define OWNER line_times
SLOTS(line_times,
      SLOT("dense", of_walk[WALK_DENSE], ANY_32),
      SLOT("skipping", of_walk[WALK_SKIPPING], ANY_32),
      SLOT("scattered", of_walk[WALK_SCATTERED], ANY_32),
      SLOT("serial", of_walk[WALK_SERIAL], ANY_32),
      SLOT("scattered_page", scattered_page, ANY_32),
      SLOT("serial_page", serial_page, ANY_32));
#undef OWNER

#define OWNER speeds
SLOTS(speeds,
      SLOT("cycle", cycle, ANY_32),
      SLOT("fault", fault, ANY_32),
      SLOT("huge_fault", huge_fault, ANY_32),
      SLOT("atomic", atomic, ANY_32),
      SLOT("transfer", transfer, ANY_32),
      SLOT("window", window, ANY_32),
      SLOT("16K", at[0], STRUCT(line_times)),
      SLOT("64K", at[1], STRUCT(line_times)),
      SLOT("256K", at[2], STRUCT(line_times)),
      SLOT("1M", at[3], STRUCT(line_times)),
      SLOT("4M", at[4], STRUCT(line_times)),
      SLOT("16M", at[5], STRUCT(line_times)),
      SLOT("64M", at[6], STRUCT(line_times)),
      SLOT("256M", at[7], STRUCT(line_times)));
#undef OWNER

#define OWNER run
SLOTS(run,
      SLOT("source", source, UP_TO(SOURCE_SIM)),
      SLOT("transport", transport, UP_TO(TRANSPORT_VALGRIND)),
      SLOT("abilities", abilities, ANY_32),
      SLOT("frequency", frequency, ANY_32),
      SLOT("attached", attached, FLAG),
      SLOT("started_at", started_at, ANY_64),
      SLOT("geometry", geometry, STRUCT(geometry)),
      SLOT("command", command, TEXT),
      SLOT("command_is_public", command_is_public, FLAG),
      SLOT("frame_function", frame_function, TEXT));
#undef OWNER

#define OWNER misses
SLOTS(misses,
      SLOT("l1", l1, COUNT),
      SLOT("l2", l2, COUNT),
      SLOT("llc", llc, COUNT),
      SLOT("tlb", tlb, COUNT),
      SLOT("hitm", hitm, COUNT),
      SLOT("conflict", conflict, COUNT));
#undef OWNER

#define OWNER estimates
SLOTS(estimates,
      SLOT("l1", l1, REAL),
      SLOT("l2", l2, REAL),
      SLOT("llc", llc, REAL),
      SLOT("tlb", tlb, REAL),
      SLOT("hitm", hitm, REAL));
#undef OWNER

#define OWNER totals
SLOTS(totals,
      SLOT("samples", samples, COUNT),
      SLOT("lost", lost, COUNT),
      SLOT("seconds", seconds, REAL),
      SLOT("threads", threads, ANY_32),
      SLOT("weight", weight, REAL),
      SLOT("memory_share", memory_share, REAL),
      SLOT("modelled_memory_share", modelled_memory_share, REAL),
      SLOT("named_share", named_share, REAL),
      SLOT("kernel_share", kernel_share, REAL),
      SLOT("fault_share", fault_share, REAL),
      SLOT("allocator_share", allocator_share, REAL),
      SLOT("misses", misses, STRUCT(misses)),
      SLOT("estimated", estimated, STRUCT(estimates)));
#undef OWNER

#define OWNER sight
SLOTS(sight,
      SLOT("seen", seen, UP_TO(SEEN_ALL)),
      SLOT("why", why, TEXT));
#undef OWNER

#define OWNER gain_limit
SLOTS(gain_limit,
      SLOT("least", least, SHARE),
      SLOT("why", why, TEXT));
#undef OWNER

#define OWNER run_coverage
SLOTS(run_coverage,
      SLOT("sharing", sharing, STRUCT(sight)),
      SLOT("gain", gain, STRUCT(sight)),
      SLOT("gain_limit", gain_limit, STRUCT(gain_limit)));
#undef OWNER

#define OWNER source_line
SLOTS(source_line,
      SLOT("file", file, TEXT),
      SLOT("line", line, ANY_32));
#undef OWNER

#define OWNER member
SLOTS(member,
      SLOT("name", name, TEXT),
      SLOT("declaration", declaration, TEXT),
      SLOT("kind", kind, UP_TO(MEMBER_VPTR)),
      SLOT("offset", offset, BYTES),
      SLOT("size", size, BYTES),
      SLOT("align", align, POWER(1, SMALL_MAX, 1)),
      SLOT("declared_align", declared_align, ALIGNMENT),
      SLOT("bit_offset", bit_offset, SMALL),
      SLOT("bit_size", bit_size, SMALL),
      SLOT("unit_size", unit_size, SMALL),
      SLOT("line", line, ANY_32),
      SLOT("share", share, SHARE),
      SLOT("slack", slack, UP_TO(SLACK_VARIANTS)));
#undef OWNER

#define OWNER type
SLOTS(type,
      SLOT("name", name, TEXT),
      SLOT("short_name", short_name, TEXT),
      SLOT("kind", kind, UP_TO(TYPE_UNION)),
      SLOT("language", language, UP_TO(LANGUAGE_GO)),
      SLOT("typedef_only", typedef_only, FLAG),
      SLOT("packed", packed, FLAG),
      SLOT("library", library, FLAG),
      SLOT("size", size, BYTES),
      SLOT("align", align, POWER(1, SMALL_MAX, 1)),
      SLOT("declared_align", declared_align, ALIGNMENT),
      SLOT("declared", declared, STRUCT(source_line)),
      SLOT("build_folder", build_folder, TEXT),
      SLOT("unit_file", unit_file, TEXT),
      SLOT("members", members, STRUCTS(member)),
      SLOT("share", share, SHARE));
#undef OWNER

#define OWNER field
SLOTS(field,
      SLOT("name", name, TEXT),
      SLOT("target", target, TEXT),
      SLOT("kind", kind, UP_TO(FIELD_ALLOCATOR)),
      SLOT("type", type, INDEX_OR_NONE("types")),
      SLOT("member", member, NUMBER_OR_NONE),
      SLOT("offset", offset, BYTES),
      SLOT("size", size, BYTES),
      SLOT("element_size", element_size, ANY_32),
      SLOT("row_size", row_size, BYTES),
      SLOT("element_type", element_type, TEXT),
      SLOT("is_lock", is_lock, FLAG),
      SLOT("is_atomic", is_atomic, FLAG),
      SLOT("is_atomic_qualified", is_atomic_qualified, FLAG),
      SLOT("content", content, UP_TO(CONTENT_REFERENCE_COUNT)),
      SLOT("language", language, UP_TO(LANGUAGE_GO)),
      SLOT("declared", declared, STRUCT(source_line)),
      SLOT("declaration", declaration, TEXT),
      SLOT("build_folder", build_folder, TEXT),
      SLOT("unit_file", unit_file, TEXT),
      SLOT("share", share, SHARE),
      SLOT("read_share", read_share, SHARE),
      SLOT("write_share", write_share, SHARE),
      SLOT("reads", reads, COUNT),
      SLOT("writes", writes, COUNT),
      SLOT("latency", latency, REAL),
      SLOT("misses", misses, STRUCT(misses)),
      SLOT("estimated", estimated, STRUCT(estimates)),
      SLOT("served_from", served_from, UP_TO(LEVEL_COUNT - 1)),
      SLOT("evidence", evidence, UP_TO(EVIDENCE_NEIGHBOUR)),
      SLOT("sites", sites, INDICES("sites")));
#undef OWNER

#define OWNER site_part
SLOTS(site_part,
      SLOT("field", field, INDEX_OR_NONE("fields")),
      SLOT("share", share, SHARE));
#undef OWNER

#define OWNER site
SLOTS(site,
      SLOT("module", module, TEXT),
      SLOT("build_id", build_id, TEXT),
      SLOT("address", address, ANY_64),
      SLOT("function", function, TEXT),
      SLOT("source", source, STRUCT(source_line)),
      SLOT("instruction", instruction, TEXT),
      SLOT("access", access, ACCESS),
      SLOT("write_kind", write_kind, UP_TO(WRITE_EXCHANGE)),
      SLOT("loop", loop, INDEX_OR_NONE("loops")),
      SLOT("share", share, SHARE),
      SLOT("samples", samples, COUNT),
      SLOT("parts", parts, STRUCTS(site_part)));
#undef OWNER

#define OWNER unnamed
SLOTS(unnamed,
      SLOT("module", module, TEXT),
      SLOT("reason", reason, TEXT),
      SLOT("share", share, SHARE));
#undef OWNER

#define OWNER allocation
SLOTS(allocation,
      SLOT("target", target, TEXT),
      SLOT("function", function, TEXT),
      SLOT("source", source, STRUCT(source_line)),
      SLOT("allocator_share", allocator_share, SHARE),
      SLOT("fault_share", fault_share, SHARE),
      SLOT("faults", faults, REAL),
      SLOT("refault_share", refault_share, SHARE),
      SLOT("user_share", user_share, SHARE),
      SLOT("is_users", is_users, FLAG),
      SLOT("is_buffer", is_buffer, FLAG),
      SLOT("type", type, INDEX_OR_NONE("types")),
      SLOT("language", language, UP_TO(LANGUAGE_GO)));
#undef OWNER

#define OWNER dynamic_type
SLOTS(dynamic_type,
      SLOT("name", name, TEXT),
      SLOT("part", part, SHARE));
#undef OWNER

#define OWNER use
SLOTS(use,
      SLOT("field", field, INDEX("fields")),
      SLOT("offset", offset, BYTES),
      SLOT("size", size, BYTES),
      SLOT("access", access, ACCESS),
      SLOT("weight", weight, REAL));
#undef OWNER

#define OWNER stream
SLOTS(stream,
      SLOT("target", target, TEXT),
      SLOT("type", type, INDEX_OR_NONE("types")),
      SLOT("element_size", element_size, BYTES),
      SLOT("in_array", in_array, FLAG),
      SLOT("is_lookup", is_lookup, FLAG),
      SLOT("has_one_link", has_one_link, FLAG),
      SLOT("order", order, UP_TO(ORDER_CHASE)),
      SLOT("stride", stride, STRIDE),
      SLOT("elements_a_turn", elements_per_iteration, ANY_32),
      SLOT("outer_stride", outer_stride, STRIDE),
      SLOT("index", index, NUMBER_OR_NONE),
      SLOT("via", via, INDEX_OR_NONE("fields")),
      SLOT("uses", uses, STRUCTS(use)),
      SLOT("share", share, SHARE),
      SLOT("addresses", addresses, COUNT),
      SLOT("footprint", footprint, REAL),
      SLOT("footprint_low", footprint_low, REAL),
      SLOT("footprint_high", footprint_high, REAL),
      SLOT("pages", pages, REAL),
      SLOT("span", span, REAL),
      SLOT("phase", phase, RANGE(NONE, LINE_MAX_BYTES, NONE)),
      SLOT("in_order", in_order, REAL),
      SLOT("lines_an_element", lines_per_element, REAL),
      SLOT("line_use", line_use, REAL),
      SLOT("served_from", served_from, UP_TO(LEVEL_COUNT - 1)),
      SLOT("misses", misses, STRUCT(misses)),
      SLOT("estimated", estimated, STRUCT(estimates)),
      SLOT("accesses", accesses, COUNT),
      SLOT("traced", traced, COUNT),
      SLOT("reuse", reuse, REAL),
      SLOT("storage", residence, UP_TO(RESIDENCE_STACK)),
      SLOT("alignment", alignment, ALIGNMENT),
      SLOT("owner", owner, TEXT),
      SLOT("dynamic_types", dynamic_types, STRUCTS(dynamic_type)),
      SLOT("hot_part", hot_part, SHARE),
      SLOT("new_pages", new_pages, REAL),
      SLOT("outer_via", outer_via, INDEX_OR_NONE("fields")),
      SLOT("index_bytes", index_bytes, BYTES));
#undef OWNER

#define OWNER loop
SLOTS(loop,
      SLOT("function", function, TEXT),
      SLOT("source", source, STRUCT(source_line)),
      SLOT("language", language, UP_TO(LANGUAGE_GO)),
      SLOT("is_loop", is_loop, FLAG),
      SLOT("share", share, SHARE),
      SLOT("run_share", run_share, REAL),
      SLOT("instructions", instructions, ANY_32),
      SLOT("arithmetic", arithmetic, ANY_32),
      SLOT("chain", carried_latency, ANY_32),
      SLOT("trips", trips, BYTES),
      SLOT("calls", calls, FLAG),
      SLOT("prefetches", prefetches, FLAG),
      SLOT("shape", shape, UP_TO(CODE_GATHER)),
      SLOT("threads", threads, ANY_32),
      SLOT("streams", streams, STRUCTS(stream)),
      SLOT("ns_per_iteration", ns_per_iteration, REAL),
      SLOT("rate_is_measured", rate_is_measured, FLAG),
      SLOT("bytes_per_second", bytes_per_second, REAL),
      SLOT("bandwidth", bandwidth, REAL),
      SLOT("bound", bound, UP_TO(BOUND_BANDWIDTH)),
      SLOT("iterations", iterations, REAL),
      SLOT("usual_trips", usual_trips, REAL),
      SLOT("is_order_dependent", is_order_dependent, FLAG));
#undef OWNER

#define OWNER accessor
SLOTS(accessor,
      SLOT("tid", tid, ANY_32),
      SLOT("thread_name", thread_name, TEXT),
      SLOT("field", field, INDEX_OR_NONE("fields")),
      SLOT("site", site, INDEX_OR_NONE("sites")),
      SLOT("offset", offset, SMALL),
      SLOT("size", size, SMALL),
      SLOT("access", access, ACCESS),
      SLOT("share", share, SHARE),
      SLOT("task", task, ANY_32));
#undef OWNER

#define OWNER period
SLOTS(period,
      SLOT("from", from, REAL),
      SLOT("to", to, REAL));
#undef OWNER

#define OWNER suspect_lines
SLOTS(suspect_lines,
      SLOT("acquittal", acquittal, UP_TO(ACQUITTAL_UNDECIDED)),
      SLOT("pid", pid, ANY_32),
      SLOT("line", line, ANY_64),
      SLOT("lines", lines, ANY_32),
      SLOT("share", share, SHARE),
      SLOT("fields", fields, INDICES("fields")));
#undef OWNER

#define OWNER sharing
SLOTS(sharing,
      SLOT("kind", kind, UP_TO(SHARING_TRUE)),
      SLOT("neighbours", neighbours, UP_TO(NEIGHBOURS_ALLOCATIONS)),
      SLOT("pid", pid, ANY_32),
      SLOT("lines", lines, ANY_32),
      SLOT("line", line, ANY_64),
      SLOT("share", share, SHARE),
      SLOT("ownership", ownership, UP_TO(OWNED_BY_NONE)),
      SLOT("confirmed", confirmed, FLAG),
      SLOT("across_processes", across_processes, FLAG),
      SLOT("handovers", transfers, COUNT),
      SLOT("hitm", hitm, COUNT),
      SLOT("fields", fields, INDICES("fields")),
      SLOT("parties", accessors, STRUCTS(accessor)),
      SLOT("periods", periods, STRUCTS(period)));
#undef OWNER

#define OWNER placement
SLOTS(placement,
      SLOT("member", member, UP_TO(INT32_MAX)),
      SLOT("offset", offset, BYTES),
      SLOT("bit_offset", bit_offset, SMALL),
      SLOT("added_align", added_align, ALIGNMENT));
#undef OWNER

#define OWNER proposed_struct
SLOTS(proposed_struct,
      SLOT("name", name, TEXT),
      SLOT("size", size, BYTES),
      SLOT("align", align, POWER(1, SMALL_MAX, 1)),
      SLOT("placements", placements, STRUCTS(placement)));
#undef OWNER

#define OWNER speedup
SLOTS(speedup,
      SLOT("value", value, REAL),
      SLOT("low", low, REAL),
      SLOT("high", high, REAL),
      SLOT("basis", basis, UP_TO(SPEEDUP_REPLAY)));
#undef OWNER

#define OWNER advice
SLOTS(advice,
      SLOT("kind", change.kind, UP_TO(ADVICE_KIND_COUNT - 1)),
      SLOT("target", change.target, TEXT),
      SLOT("type", change.type, INDEX_OR_NONE("types")),
      SLOT("sharing", change.sharing, INDEX_OR_NONE("sharing")),
      SLOT("fields", change.fields, INDICES("fields")),
      SLOT("loops", change.loops, INDICES("loops")),
      SLOT("amount", change.amount, BYTES),
      SLOT("structs", change.structs, STRUCTS(proposed_struct)),
      SLOT("stream", change.stream, NUMBER_OR_NONE),
      SLOT("privatizes", change.privatizes, FLAG),
      SLOT("allocations", change.allocations, INDICES("allocations")),
      SLOT("why", why, LINES),
      SLOT("drawbacks", drawbacks, LINES),
      SLOT("code", code, LINES),
      SLOT("lines_before", lines_before, REAL),
      SLOT("lines_after", lines_after, REAL),
      SLOT("speedup", speedup, STRUCT(speedup)));
#undef OWNER

#define OWNER small_advice
SLOTS(small_advice,
      SLOT("kind", kind, UP_TO(ADVICE_KIND_COUNT - 1)),
      SLOT("target", target, TEXT),
      SLOT("speedup", speedup, STRUCT(speedup)));
#undef OWNER

#define OWNER verdict
SLOTS(verdict,
      SLOT("target", target, TEXT),
      SLOT("type", type, INDEX_OR_NONE("types")),
      SLOT("why", why, TEXT),
      SLOT("share", share, SHARE),
      SLOT("is_unsolved", is_unsolved, FLAG));
#undef OWNER

#define OWNER stack_frame
SLOTS(stack_frame,
      SLOT("module", module, TEXT),
      SLOT("build_id", build_id, TEXT),
      SLOT("address", address, ANY_64),
      SLOT("function", function, TEXT),
      SLOT("source", source, STRUCT(source_line)),
      SLOT("is_inlined", is_inlined, FLAG));
#undef OWNER

#define OWNER call
SLOTS(call,
      SLOT("caller", caller, INDEX_OR_NONE("calls")),
      SLOT("frame", frame, INDEX_OR_NONE("stack_frames")));
#undef OWNER

#define OWNER stack
SLOTS(stack,
      SLOT("call", call, INDEX("calls")),
      SLOT("field", field, INDEX_OR_NONE("fields")),
      SLOT("sharing", sharing, INDEX_OR_NONE("sharing")),
      SLOT("thread", thread, TEXT),
      SLOT("share", share, SHARE),
      SLOT("samples", samples, REAL));
#undef OWNER

#define OWNER slice_field
SLOTS(slice_field,
      SLOT("field", field, INDEX("fields")),
      SLOT("share", share, SHARE));
#undef OWNER

#define OWNER slice_thread
SLOTS(slice_thread,
      SLOT("tid", tid, ANY_32),
      SLOT("name", name, TEXT),
      SLOT("share", share, SHARE));
#undef OWNER

#define OWNER slice
SLOTS(slice,
      SLOT("from", from, REAL),
      SLOT("to", to, REAL),
      SLOT("share", share, SHARE),
      SLOT("phase", phase, SMALL),
      SLOT("fields", fields, STRUCTS(slice_field)),
      SLOT("threads", threads, STRUCTS(slice_thread)));
#undef OWNER

#define OWNER frame_field
SLOTS(frame_field,
      SLOT("field", field, INDEX("fields")),
      SLOT("cost", cost, REAL),
      SLOT("usual", usual, REAL));
#undef OWNER

#define OWNER program_frame
SLOTS(program_frame,
      SLOT("number", number, BYTES),
      SLOT("tid", tid, ANY_32),
      SLOT("from", from, REAL),
      SLOT("seconds", seconds, REAL),
      SLOT("running", running, REAL),
      SLOT("fields", fields, STRUCTS(frame_field)));
#undef OWNER

#define OWNER program_frames
SLOTS(program_frames,
      SLOT("count", count, BYTES),
      SLOT("median", median, REAL),
      SLOT("p99", p99, REAL),
      SLOT("slow_count", slow_count, BYTES),
      SLOT("slow_fields", slow_fields, STRUCTS(frame_field)),
      SLOT("slowest", slowest, STRUCTS(program_frame)),
      SLOT("outline", outline, STRUCTS(program_frame)));
#undef OWNER

#define OWNER profile
SLOTS(profile,
      SLOT("analyzer_version", analyzer_version, ANY_32),
      SLOT("run", run, STRUCT(run)),
      SLOT("usable_llc", usable_llc, STRUCT(cache_shape)),
      SLOT("speeds", speeds, STRUCT(speeds)),
      SLOT("totals", totals, STRUCT(totals)),
      SLOT("coverage", coverage, STRUCT(run_coverage)),
      SLOT("types", types, STRUCTS(type)),
      SLOT("fields", fields, STRUCTS(field)),
      SLOT("sites", sites, STRUCTS(site)),
      SLOT("unnamed", unnamed, STRUCTS(unnamed)),
      SLOT("allocations", allocations, STRUCTS(allocation)),
      SLOT("loops", loops, STRUCTS(loop)),
      SLOT("sharing", sharing, STRUCTS(sharing)),
      SLOT("suspects", suspects, STRUCTS(suspect_lines)),
      SLOT("advice", advice, STRUCTS(advice)),
      SLOT("small_advice", small_advice, STRUCTS(small_advice)),
      SLOT("verdicts", verdicts, STRUCTS(verdict)),
      SLOT("warnings", warnings, LIST_OF(const char *, TEXT)),
      SLOT("stack_frames", stack_frames, STRUCTS(stack_frame)),
      SLOT("calls", calls, STRUCTS(call)),
      SLOT("stacks", stacks, STRUCTS(stack)),
      SLOT("timeline", timeline, STRUCTS(slice)),
      SLOT("frames", frames, STRUCT(program_frames)));
#undef OWNER
// clang-format on

const struct schema_slot profile_schema = {"profile", .size = sizeof(struct profile),
                                           STRUCT(profile)};
