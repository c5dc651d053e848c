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
    .kind = SLOT_INDEX, .low = (from), .high = INT32_MAX, .missing = NONE, .into = #list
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

/* A member of the struct that OWNER names. */
#define SLOT(name, ...)                                                                            \
    { #name, offsetof(struct OWNER, name), sizeof((struct OWNER *)0)->name, __VA_ARGS__ }
#define SLOTS(tag, ...) static const struct schema_slot tag##_slots[] = {__VA_ARGS__, {0}}

// clang-format off
#define OWNER cache_shape
SLOTS(cache_shape, SLOT(size, BYTES), SLOT(ways, ANY_32));
#undef OWNER

#define OWNER geometry
SLOTS(geometry,
      SLOT(line_size, POWER(8, LINE_MAX_BYTES, 64)), SLOT(page_size, POWER(1, SMALL_MAX, 4096)),
      SLOT(l1, STRUCT(cache_shape)), SLOT(l2, STRUCT(cache_shape)),
      SLOT(llc, STRUCT(cache_shape)), SLOT(tlb, STRUCT(cache_shape)));
#undef OWNER

#define OWNER run
SLOTS(run,
      SLOT(source, UP_TO(SOURCE_SIM)), SLOT(transport, UP_TO(TRANSPORT_VALGRIND)),
      SLOT(abilities, ANY_32), SLOT(frequency, ANY_32), SLOT(attached, FLAG),
      SLOT(started_at, ANY_64), SLOT(geometry, STRUCT(geometry)), SLOT(command, TEXT),
      SLOT(command_is_public, FLAG));
#undef OWNER

#define OWNER misses
SLOTS(misses,
      SLOT(l1, COUNT), SLOT(l2, COUNT), SLOT(llc, COUNT), SLOT(tlb, COUNT), SLOT(hitm, COUNT),
      SLOT(conflict, COUNT));
#undef OWNER

#define OWNER totals
SLOTS(totals,
      SLOT(samples, COUNT), SLOT(lost, COUNT), SLOT(seconds, REAL), SLOT(threads, ANY_32),
      SLOT(weight, REAL), SLOT(memory_share, REAL), SLOT(named_share, REAL),
      SLOT(kernel_share, REAL), SLOT(misses, STRUCT(misses)));
#undef OWNER

#define OWNER sight
SLOTS(sight, SLOT(seen, UP_TO(SEEN_ALL)), SLOT(why, TEXT));
#undef OWNER

#define OWNER gain_limit
SLOTS(gain_limit, SLOT(least, SHARE), SLOT(why, TEXT));
#undef OWNER

#define OWNER run_coverage
SLOTS(run_coverage,
      SLOT(sharing, STRUCT(sight)), SLOT(gain, STRUCT(sight)),
      SLOT(gain_limit, STRUCT(gain_limit)));
#undef OWNER

#define OWNER source_line
SLOTS(source_line, SLOT(file, TEXT), SLOT(line, ANY_32));
#undef OWNER

#define OWNER member
SLOTS(member,
      SLOT(name, TEXT), SLOT(declaration, TEXT), SLOT(kind, UP_TO(MEMBER_VPTR)),
      SLOT(offset, BYTES), SLOT(size, BYTES), SLOT(align, POWER(1, SMALL_MAX, 1)),
      SLOT(declared_align, ALIGNMENT), SLOT(bit_offset, SMALL), SLOT(bit_size, SMALL),
      SLOT(unit_size, SMALL), SLOT(line, ANY_32), SLOT(share, SHARE));
#undef OWNER

#define OWNER type
SLOTS(type,
      SLOT(name, TEXT), SLOT(short_name, TEXT), SLOT(kind, UP_TO(TYPE_UNION)),
      SLOT(language, UP_TO(LANGUAGE_RUST)), SLOT(typedef_only, FLAG), SLOT(packed, FLAG),
      SLOT(library, FLAG), SLOT(size, BYTES), SLOT(align, POWER(1, SMALL_MAX, 1)),
      SLOT(declared_align, ALIGNMENT), SLOT(declared, STRUCT(source_line)),
      SLOT(build_folder, TEXT), SLOT(members, STRUCTS(member)), SLOT(share, SHARE));
#undef OWNER

#define OWNER field
SLOTS(field,
      SLOT(name, TEXT), SLOT(target, TEXT), SLOT(kind, UP_TO(FIELD_LOCAL)),
      SLOT(type, INDEX_OR_NONE(types)), SLOT(member, NUMBER_OR_NONE),
      SLOT(offset, BYTES), SLOT(size, BYTES), SLOT(element_size, ANY_32), SLOT(row_size, BYTES),
      SLOT(element_type, TEXT), SLOT(is_lock, FLAG), SLOT(is_atomic, FLAG),
      SLOT(language, UP_TO(LANGUAGE_RUST)), SLOT(declared, STRUCT(source_line)),
      SLOT(declaration, TEXT), SLOT(build_folder, TEXT),
      SLOT(share, SHARE), SLOT(read_share, SHARE), SLOT(write_share, SHARE),
      SLOT(reads, COUNT), SLOT(writes, COUNT), SLOT(latency, REAL), SLOT(misses, STRUCT(misses)),
      SLOT(served_from, UP_TO(LEVEL_COUNT - 1)), SLOT(evidence, UP_TO(EVIDENCE_NEIGHBOUR)),
      SLOT(sites, INDICES(sites)));
#undef OWNER

#define OWNER site_part
SLOTS(site_part, SLOT(field, INDEX_OR_NONE(fields)), SLOT(share, SHARE));
#undef OWNER

#define OWNER site
SLOTS(site,
      SLOT(module, TEXT), SLOT(build_id, TEXT), SLOT(address, ANY_64), SLOT(function, TEXT),
      SLOT(source, STRUCT(source_line)), SLOT(instruction, TEXT), SLOT(access, ACCESS),
      SLOT(loop, INDEX_OR_NONE(loops)), SLOT(share, SHARE), SLOT(samples, COUNT),
      SLOT(parts, STRUCTS(site_part)));
#undef OWNER

#define OWNER unnamed
SLOTS(unnamed, SLOT(module, TEXT), SLOT(reason, TEXT), SLOT(share, SHARE));
#undef OWNER

#define OWNER use
SLOTS(use,
      SLOT(field, INDEX(fields)), SLOT(offset, BYTES), SLOT(size, BYTES), SLOT(access, ACCESS));
#undef OWNER

#define OWNER stream
SLOTS(stream,
      SLOT(target, TEXT), SLOT(type, INDEX_OR_NONE(types)), SLOT(element_size, BYTES),
      SLOT(in_array, FLAG), SLOT(is_lookup, FLAG),
      SLOT(order, UP_TO(ORDER_CHASE)), SLOT(stride, STRIDE), SLOT(elements_a_turn, ANY_32),
      SLOT(outer_stride, STRIDE), SLOT(index, NUMBER_OR_NONE), SLOT(via, INDEX_OR_NONE(fields)),
      SLOT(uses, STRUCTS(use)), SLOT(share, SHARE), SLOT(addresses, COUNT),
      SLOT(footprint, REAL), SLOT(pages, REAL), SLOT(span, REAL),
      SLOT(phase, RANGE(NONE, LINE_MAX_BYTES, NONE)), SLOT(in_order, REAL),
      SLOT(lines_an_element, REAL), SLOT(line_use, REAL), SLOT(served_from, UP_TO(LEVEL_COUNT - 1)),
      SLOT(misses, STRUCT(misses)), SLOT(accesses, COUNT));
#undef OWNER

#define OWNER loop
SLOTS(loop,
      SLOT(function, TEXT), SLOT(source, STRUCT(source_line)),
      SLOT(language, UP_TO(LANGUAGE_RUST)), SLOT(is_loop, FLAG), SLOT(share, SHARE),
      SLOT(run_share, REAL), SLOT(instructions, ANY_32), SLOT(arithmetic, ANY_32),
      SLOT(chain, ANY_32), SLOT(trips, BYTES), SLOT(calls, FLAG), SLOT(prefetches, FLAG),
      SLOT(shape, UP_TO(CODE_GATHER)), SLOT(threads, ANY_32), SLOT(streams, STRUCTS(stream)));
#undef OWNER

#define OWNER party
SLOTS(party,
      SLOT(tid, ANY_32), SLOT(thread_name, TEXT), SLOT(field, INDEX_OR_NONE(fields)),
      SLOT(site, INDEX_OR_NONE(sites)), SLOT(offset, SMALL), SLOT(size, SMALL),
      SLOT(access, ACCESS), SLOT(share, SHARE));
#undef OWNER

#define OWNER sharing
SLOTS(sharing,
      SLOT(kind, UP_TO(SHARING_TRUE)), SLOT(neighbours, UP_TO(NEIGHBOURS_ALLOCATIONS)),
      SLOT(pid, ANY_32), SLOT(line, ANY_64), SLOT(lines, ANY_32), SLOT(share, SHARE),
      SLOT(confirmed, FLAG), SLOT(handovers, COUNT), SLOT(hitm, COUNT),
      SLOT(fields, INDICES(fields)), SLOT(parties, STRUCTS(party)));
#undef OWNER

#define OWNER placement
SLOTS(placement,
      SLOT(member, UP_TO(INT32_MAX)), SLOT(offset, BYTES), SLOT(bit_offset, SMALL),
      SLOT(added_align, ALIGNMENT));
#undef OWNER

#define OWNER proposed_struct
SLOTS(proposed_struct,
      SLOT(name, TEXT), SLOT(size, BYTES), SLOT(align, POWER(1, SMALL_MAX, 1)),
      SLOT(placements, STRUCTS(placement)));
#undef OWNER

#define OWNER speedup
SLOTS(speedup,
      SLOT(value, REAL), SLOT(low, REAL), SLOT(high, REAL), SLOT(basis, UP_TO(SPEEDUP_REPLAY)));
#undef OWNER

#define OWNER advice
SLOTS(advice,
      SLOT(kind, UP_TO(ADVICE_KIND_COUNT - 1)), SLOT(target, TEXT), SLOT(why, LINES),
      SLOT(drawbacks, LINES), SLOT(code, LINES), SLOT(type, INDEX_OR_NONE(types)),
      SLOT(sharing, INDEX_OR_NONE(sharing)), SLOT(fields, INDICES(fields)),
      SLOT(loops, INDICES(loops)), SLOT(lines_before, REAL), SLOT(lines_after, REAL),
      SLOT(amount, BYTES), SLOT(structs, STRUCTS(proposed_struct)),
      SLOT(speedup, STRUCT(speedup)));
#undef OWNER

#define OWNER small_advice
SLOTS(small_advice,
      SLOT(kind, UP_TO(ADVICE_KIND_COUNT - 1)), SLOT(target, TEXT), SLOT(speedup, STRUCT(speedup)));
#undef OWNER

#define OWNER verdict
SLOTS(verdict,
      SLOT(target, TEXT), SLOT(type, INDEX_OR_NONE(types)), SLOT(why, TEXT), SLOT(share, SHARE));
#undef OWNER

#define OWNER profile
SLOTS(profile,
      SLOT(run, STRUCT(run)), SLOT(totals, STRUCT(totals)),
      SLOT(coverage, STRUCT(run_coverage)), SLOT(types, STRUCTS(type)),
      SLOT(fields, STRUCTS(field)), SLOT(sites, STRUCTS(site)), SLOT(unnamed, STRUCTS(unnamed)),
      SLOT(loops, STRUCTS(loop)), SLOT(sharing, STRUCTS(sharing)), SLOT(advice, STRUCTS(advice)),
      SLOT(small_advice, STRUCTS(small_advice)),
      SLOT(verdicts, STRUCTS(verdict)), SLOT(warnings, LIST_OF(const char *, TEXT)));
#undef OWNER
// clang-format on

const struct schema_slot profile_schema = {"profile", .size = sizeof(struct profile),
                                           STRUCT(profile)};
