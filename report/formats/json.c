#include "report/formats/json.h"

#include "core/profile/heat.h"
#include "core/profile/names.h"
#include "report/describe/suspects.h"
#include "report/describe/words.h"
#include "report/formats/json_context.h"
#include "report/formats/json_values.h"

enum { SCHEMA = 1, SIGNIFICANT_DIGITS = 6 };

static json_t *address(uint64_t value) {
    return json_sprintf("0x%" G_GINT64_MODIFIER "x", value);
}

static json_t *type_name(const struct profile *profile, int32_t type) {
    return type == NONE ? NULL : json_string(profile->types.items[type].name);
}

// clang-format off
#define MISSES(misses) \
    {"l1_misses", known((misses).l1)}, {"l2_misses", known((misses).l2)}, \
    {"llc_misses", known((misses).llc)}, {"tlb_misses", known((misses).tlb)}, \
    {"hitm", known((misses).hitm)}, {"conflict_misses", known((misses).conflict)}

static json_t *estimates_json(struct estimates estimates) {
    return OBJECT({"l1_misses", rounded(estimates.l1)},
                  {"l2_misses", rounded(estimates.l2)},
                  {"llc_misses", rounded(estimates.llc)},
                  {"tlb_misses", rounded(estimates.tlb)},
                  {"hitm", rounded(estimates.hitm)});
}

static json_t *provenance_json(const struct run *run) {
    struct provenance provenance = provenance_of(run->source);
    return OBJECT({"share", text(provenance.share)},
                  {"served_from", text(provenance.served_from)},
                  {"misses", text(provenance.misses)},
                  {"footprint", text(provenance.footprint)},
                  {"estimated", text(provenance.estimated)},
                  {"fault_share", run->abilities & RUN_SEES_FAULTS ? text(faults_provenance(run)) : NULL});
}

static json_t *cache_json(const char *unit, struct cache_shape cache) {
    return OBJECT({unit, nonzero(cache.size)}, {"ways", nonzero(cache.ways)});
}

static json_t *run_json(const struct run *run, struct cache_shape usable_llc) {
    const struct geometry *geometry = &run->geometry;
    return OBJECT({"command", text(run->command)},
                  {"attached", json_boolean(run->attached)},
                  {"started_at", nonzero(run->started_at)},
                  {"frequency", nonzero(run->frequency)},
                  {"line_size", nonzero(geometry->line_size)},
                  {"page_size", nonzero(geometry->page_size)},
                  {"l1", cache_json("size", geometry->l1)},
                  {"l2", cache_json("size", geometry->l2)},
                  {"llc", cache_json("size", geometry->llc)},
                  {"usable_llc", nonzero(usable_llc.size)},
                  {"tlb", cache_json("entries", geometry->tlb)});
}

static json_t *totals_json(const struct totals *totals) {
    return OBJECT({"samples", known(totals->samples)},
                  {"lost", known(totals->lost)},
                  {"seconds", json_real(totals->seconds)},
                  {"threads", json_integer(totals->threads)},
                  {"weight", rounded(totals->weight)},
                  {"memory_share", json_real(totals->memory_share)},
                  {"named_share", json_real(totals->named_share)},
                  {"kernel_share", json_real(totals->kernel_share)},
                  {"fault_share", json_real(totals->fault_share)},
                  {"allocator_share", json_real(totals->allocator_share)},
                  MISSES(totals->misses),
                  {"estimated", estimates_json(totals->estimated)});
}

static json_t *field_json(const struct profile *profile, const struct field *field) {
    return OBJECT({"name", json_string(field->name)},
                  {"type", type_name(profile, field->type)},
                  {"target", text(field->target)},
                  {"kind", text(field_kind_name(field->kind))},
                  {"offset", json_integer(field->offset)},
                  {"size", json_integer(field->size)},
                  {"element_type", text(field->element_type)},
                  {"element_size", nonzero(field->element_size)},
                  {"row_size", nonzero(field->row_size)},
                  {"is_lock", json_boolean(field->is_lock)},
                  {"is_atomic", json_boolean(field->is_atomic)},
                  {"declared", source_json(field->declared)},
                  {"share", json_real(field->share)},
                  {"read_share", json_real(field->read_share)},
                  {"write_share", json_real(field->write_share)},
                  {"reads", known(field->reads)},
                  {"writes", known(field->writes)},
                  {"latency", json_real(field->latency)},
                  MISSES(field->misses),
                  {"estimated", estimates_json(field->estimated)},
                  {"served_from", text(level_name(field->served_from))},
                  {"evidence", text(evidence_name(field->evidence))},
                  {"sites", ARRAY(site, field->sites, json_integer(*site))});
}

static json_t *member_json(const struct member *member, enum heat heat) {
    return OBJECT({"name", json_string(member->name)},
                  {"declaration", text(member->declaration)},
                  {"kind", text(member_kind_name(member->kind))},
                  {"offset", json_integer(member->offset)},
                  {"size", json_integer(member->size)},
                  {"align", json_integer(member->align)},
                  {"bit_offset", member->bit_size ? json_integer(member->bit_offset) : NULL},
                  {"bit_size", nonzero(member->bit_size)},
                  {"share", json_real(member->share)},
                  {"heat", text(heat_name(heat))});
}

static json_t *type_json(const struct profile *profile, const struct heat_map *heat,
                         const struct type *type) {
    int32_t index = type - profile->types.items;
    return OBJECT({"name", json_string(type->name)},
                  {"kind", text(type_kind_name(type->kind))},
                  {"language", text(language_name(type->language))},
                  {"size", json_integer(type->size)},
                  {"align", json_integer(type->align)},
                  {"packed", json_boolean(type->packed)},
                  {"library", json_boolean(type->library)},
                  {"declared", source_json(type->declared)},
                  {"share", json_real(type->share)},
                  {"members", ARRAY(member, type->members,
                                    member_json(member, heat_of(heat, index,
                                                                member - type->members.items)))});
}

static json_t *site_json(const struct profile *profile, const struct site *site) {
    return OBJECT({"module", text(site->module)},
                  {"build_id", text(site->build_id)},
                  {"address", address(site->address)},
                  {"function", text(site->function)},
                  {"source", source_json(site->source)},
                  {"instruction", text(site->instruction)},
                  {"access", text(access_name(site->access))},
                  {"loop", known(site->loop)},
                  {"share", json_real(site->share)},
                  {"samples", known(site->samples)},
                  {"parts", ARRAY(part, site->parts,
                                  OBJECT({"field", field_name(profile, part->field)},
                                         {"share", json_real(part->share)}))});
}

static json_t *unnamed_json(const struct unnamed *unnamed) {
    return OBJECT({"module", text(unnamed->module)},
                  {"reason", text(unnamed->reason)},
                  {"share", json_real(unnamed->share)});
}

static json_t *allocation_json(const struct allocation *allocation) {
    return OBJECT({"target", text(allocation->target)},
                  {"function", text(allocation->function)},
                  {"source", source_json(allocation->source)},
                  {"allocator_share", json_real(allocation->allocator_share)},
                  {"fault_share", json_real(allocation->fault_share)},
                  {"faults", rounded(allocation->faults)});
}

static json_t *use_json(const struct profile *profile, const struct use *use) {
    return OBJECT({"field", field_name(profile, use->field)},
                  {"offset", json_integer(use->offset)},
                  {"size", json_integer(use->size)},
                  {"access", text(access_name(use->access))},
                  {"weight", json_real(use->weight)});
}

static json_t *stream_json(const struct profile *profile, const struct stream *stream) {
    return OBJECT({"target", text(stream->target)},
                  {"type", type_name(profile, stream->type)},
                  {"element_size", nonzero(stream->element_size)},
                  {"order", text(order_name(stream->order))},
                  {"stride", nonzero(stream->stride)},
                  {"elements_a_turn", nonzero(stream->elements_per_iteration)},
                  {"outer_stride", nonzero(stream->outer_stride)},
                  {"index", known(stream->index)},
                  {"via", field_name(profile, stream->via)},
                  {"share", json_real(stream->share)},
                  {"addresses", known(stream->addresses)},
                  {"traced", known(stream->traced)},
                  {"footprint", rounded(stream->footprint)},
                  {"footprint_low", rounded(stream->footprint_low)},
                  {"footprint_high", rounded(stream->footprint_high)},
                  {"storage", text(residence_name(stream->residence))},
                  {"alignment", nonzero(stream->alignment)},
                  {"owner", text(stream->owner)},
                  {"dynamic_types", ARRAY(class, stream->dynamic_types,
                                          OBJECT({"name", text(class->name)},
                                                 {"part", json_real(class->part)}))},
                  {"reuse", json_real(stream->reuse)},
                  {"pages", rounded(stream->pages)},
                  {"span", rounded(stream->span)},
                  {"in_order", json_real(stream->in_order)},
                  {"phase", known(stream->phase)},
                  {"lines_an_element", json_real(stream->lines_per_element)},
                  {"line_use", json_real(stream->line_use)},
                  {"served_from", text(level_name(stream->served_from))},
                  {"accesses", known(stream->accesses)},
                  MISSES(stream->misses),
                  {"estimated", estimates_json(stream->estimated)},
                  {"uses", ARRAY(use, stream->uses, use_json(profile, use))});
}

static json_t *loop_json(const struct profile *profile, const struct loop *loop) {
    return OBJECT({"function", text(loop->function)},
                  {"source", source_json(loop->source)},
                  {"is_loop", json_boolean(loop->is_loop)},
                  {"share", json_real(loop->share)},
                  {"run_share", json_real(loop->run_share)},
                  {"instructions", json_integer(loop->instructions)},
                  {"arithmetic", json_integer(loop->arithmetic)},
                  {"chain", json_integer(loop->carried_latency)},
                  {"trips", nonzero(loop->trips)},
                  {"calls", json_boolean(loop->calls)},
                  {"prefetches", json_boolean(loop->prefetches)},
                  {"shape", text(code_shape_name(loop->shape))},
                  {"threads", json_integer(loop->threads)},
                  {"ns_per_iteration", json_real(loop->ns_per_iteration)},
                  {"rate_provenance", isnan(loop->ns_per_iteration) ? NULL : text(rate_provenance(&profile->run, loop))},
                  {"bytes_per_second", rounded(loop->bytes_per_second)},
                  {"bandwidth", rounded(loop->bandwidth)},
                  {"bound", text(bound_name(loop->bound))},
                  {"streams", ARRAY(stream, loop->streams, stream_json(profile, stream))});
}

static json_t *accessor_json(const struct profile *profile, const struct accessor *accessor) {
    return OBJECT({"tid", json_integer(accessor->tid)},
                  {"thread", text(accessor->thread_name)},
                  {"task", nonzero(accessor->task)},
                  {"role", text(accessor->access & ACCESS_WRITE ? "writer" : "victim")},
                  {"access", text(access_name(accessor->access))},
                  {"field", field_name(profile, accessor->field)},
                  {"offset", json_integer(accessor->offset)},
                  {"size", json_integer(accessor->size)},
                  {"site", known(accessor->site)},
                  {"share", json_real(accessor->share)});
}

static json_t *periods_json(const struct sharing *sharing) {
    if (!sharing->periods.count)
        return NULL;
    return ARRAY(period, sharing->periods, json_pack("[o?o?]", json_real(period->from), json_real(period->to)));
}

static json_t *sharing_json(const struct profile *profile, const struct sharing *sharing) {
    static const char *const ownerships[] = {
        [OWNED_BY_THREADS] = "threads", [OWNED_BY_TASKS] = "tasks", [OWNED_BY_NONE] = "none"};
    bool placed = sharing->neighbours != NEIGHBOURS_UNKNOWN;
    return OBJECT({"kind", text(sharing_kind_name(sharing->kind))},
                  {"line", address(sharing->line)},
                  {"lines", json_integer(sharing->lines)},
                  {"pid", json_integer(sharing->pid)},
                  {"share", json_real(sharing->share)},
                  {"provenance", text(sharing_provenance(profile, sharing))},
                  {"periods", periods_json(sharing)},
                  {"ownership", text(ownerships[sharing->ownership])},
                  {"across_processes", json_boolean(sharing->across_processes)},
                  {"confirmed", json_boolean(sharing->confirmed)},
                  {"neighbours", placed ? text(neighbours_name(sharing->neighbours)) : NULL},
                  {"handovers", known(sharing->transfers)},
                  {"hitm", known(sharing->hitm)},
                  {"fields", ARRAY(field, sharing->fields, field_name(profile, *field))},
                  {"parties", ARRAY(accessor, sharing->accessors, accessor_json(profile, accessor))});
}

static json_t *suspect_json(const struct profile *profile, const struct suspect_lines *suspect) {
    struct acquittal_words words = acquittal_words_of(suspect->acquittal);
    return OBJECT({"reason", text(words.name)},
                  {"why", text(words.why)},
                  {"line", address(suspect->line)},
                  {"lines", json_integer(suspect->lines)},
                  {"pid", json_integer(suspect->pid)},
                  {"share", json_real(suspect->share)},
                  {"fields", ARRAY(field, suspect->fields, field_name(profile, *field))});
}

static json_t *placement_json(const struct type *type, const struct placement *placement) {
    const struct member *member = &type->members.items[placement->member];
    return OBJECT({"name", json_string(member->name)},
                  {"offset", json_integer(placement->offset)},
                  {"size", json_integer(member->size)},
                  {"bit_offset", member->bit_size ? json_integer(placement->bit_offset) : NULL},
                  {"added_align", nonzero(placement->added_align)});
}

static json_t *proposed_json(const struct type *type, const struct proposed_struct *proposed) {
    return OBJECT({"name", json_string(proposed->name)},
                  {"size", json_integer(proposed->size)},
                  {"align", json_integer(proposed->align)},
                  {"members", ARRAY(place, proposed->placements, placement_json(type, place))});
}

static json_t *speedup_json(const struct speedup *speedup) {
    return OBJECT({"value", json_real(speedup->value)},
                  {"low", json_real(speedup->low)},
                  {"high", json_real(speedup->high)},
                  {"basis", text(speedup_basis_name(speedup->basis))});
}

static json_t *advice_json(const struct profile *profile, const struct advice *advice) {
    return OBJECT({"kind", text(advice_kind_name(advice->change.kind))},
                  {"target", json_string(advice->change.target)},
                  {"why", json_string(advice->why)},
                  {"drawbacks", text(advice->drawbacks)},
                  {"code", json_string(advice->code)},
                  {"speedup", speedup_json(&advice->speedup)},
                  {"type", type_name(profile, advice->change.type)},
                  {"sharing", known(advice->change.sharing)},
                  {"fields", ARRAY(field, advice->change.fields, field_name(profile, *field))},
                  {"loops", ARRAY(loop, advice->change.loops, json_integer(*loop))},
                  {"lines_before", json_real(advice->lines_before)},
                  {"lines_after", json_real(advice->lines_after)},
                  {"amount", nonzero(advice->change.amount)},
                  {"structs", ARRAY(proposed, advice->change.structs,
                                    proposed_json(&profile->types.items[advice->change.type], proposed))});
}

static json_t *verdict_json(const struct profile *profile, const struct verdict *verdict) {
    return OBJECT({"target", json_string(verdict->target)},
                  {"type", type_name(profile, verdict->type)},
                  {"why", json_string(verdict->why)},
                  {"share", json_real(verdict->share)});
}

static json_t *verdicts_json(const struct profile *profile, bool unsolved) {
    json_t *all = json_array();
    LIST_EACH(verdict, profile->verdicts)
        if (verdict->is_unsolved == unsolved)
            json_array_append_new(all, verdict_json(profile, verdict));
    return all;
}

static json_t *sight_json(struct sight sight) {
    return OBJECT({"seen", text(seen_name(sight.seen))},
                  {"why", text(sight.why)});
}

static json_t *coverage_json(const struct run_coverage *coverage) {
    return OBJECT({"sharing", sight_json(coverage->sharing)},
                  {"gain", sight_json(coverage->gain)},
                  {"least_gain", json_real(coverage->gain_limit.least)});
}

json_t *profile_json(const struct profile *profile) {
    SCOPED(heat_map) heat = heat_map_new(profile);
    return OBJECT({"schema", json_integer(SCHEMA)},
                  {"source", text(source_name(profile->run.source))},
                  {"transport", text(transport_name(profile->run.transport))},
                  {"provenance", provenance_json(&profile->run)},
                  {"run", run_json(&profile->run, profile->usable_llc)},
                  {"totals", totals_json(&profile->totals)},
                  {"coverage", coverage_json(&profile->coverage)},
                  {"warnings", ARRAY(warning, profile->warnings, json_string(*warning))},
                  {"fields", ARRAY(field, profile->fields, field_json(profile, field))},
                  {"unnamed", ARRAY(unnamed, profile->unnamed, unnamed_json(unnamed))},
                  {"allocations", ARRAY(allocation, profile->allocations, allocation_json(allocation))},
                  {"sharing", ARRAY(sharing, profile->sharing, sharing_json(profile, sharing))},
                  {"suspects", ARRAY(suspect, profile->suspects, suspect_json(profile, suspect))},
                  {"advice", ARRAY(advice, profile->advice, advice_json(profile, advice))},
                  {"unsolved", verdicts_json(profile, true)},
                  {"verdicts", verdicts_json(profile, false)},
                  {"types", ARRAY(type, profile->types, type_json(profile, heat, type))},
                  {"loops", ARRAY(loop, profile->loops, loop_json(profile, loop))},
                  {"sites", ARRAY(site, profile->sites, site_json(profile, site))},
                  {"timeline", timeline_json(profile)},
                  {"frames", frames_json(profile)});
}
// clang-format on

void report_json(const struct profile *profile, FILE *out) {
    json_auto_t *root = profile_json(profile);
    json_add_stacks(profile, root);
    json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fputc('\n', out);
}
