#include "probe/live/memory.h"

#include "core/profile/data_source.h"

static bool names_the_access(const struct perf_event_attr *attr, const struct perf_item *item) {
    /* A software event with an address is a fault, which stops at its instruction. */
    return item->misc & PERF_RECORD_MISC_EXACT_IP || attr->type == PERF_TYPE_SOFTWARE;
}

static uint8_t access_of(struct data_source source) {
    if (source.locked)
        return ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC;
    return source.operation == OPERATION_LOAD ? ACCESS_READ : ACCESS_WRITE;
}

bool memory_sample_fill(const struct perf_event_attr *attr, uint8_t access,
                        const struct perf_item *item, struct sample *sample) {
    uint64_t word = item->sample.data_source;
    if (access)
        word = data_source_with_operation(word,
                                          access == ACCESS_READ ? OPERATION_LOAD : OPERATION_STORE);
    struct data_source source = data_source_decode(word);
    if (source.operation == OPERATION_NONE)
        return false;

    sample->raw_ip = item->sample.ip;
    /* PEBS at worst gives the next instruction. Otherwise the ip is only the interrupt's. */
    sample->ip = names_the_access(attr, item) || attr->precise_ip ? item->sample.ip : 0;
    sample->address = item->sample.address;
    sample->data_source = word;
    sample->latency = MIN(item->sample.latency, UINT32_MAX);
    sample->access = access_of(source);
    sample->flags = perf_in_kernel(item) ? SAMPLE_IN_KERNEL : 0;
    sample->period = perf_period(attr, item);
    sample->weight =
        source.operation == OPERATION_LOAD ? MAX(sample->latency, 1) * sample->period : 0;
    return true;
}

static struct code_place find_place(struct code_map *code, const struct perf_item *item,
                                    struct sample *sample) {
    struct registers registers;
    uint64_t ip;
    if (!perf_registers_get(&item->sample.user_registers, &registers, &ip))
        return code_map_resolve(code, NULL, sample);
    struct frame frame = frame_at(ip, &registers, item->sample.stack);
    return code_map_resolve(code, &frame, sample);
}

void memory_sample_locate(struct code_map *code, const struct perf_event_attr *attr,
                          const struct perf_item *item, struct sample *sample) {
    if (!sample->ip || sample->flags & SAMPLE_IN_KERNEL)
        return;
    struct code_place place = find_place(code, item, sample);
    if (!place.blamer)
        return;
    bool exact = names_the_access(attr, item);
    struct sample blamed = *sample;
    blamer_fill(place.blamer, exact ? STOP_EXACT : STOP_TRAP, place.bias, NULL, 0, &blamed);
    if (blamed.access)
        *sample = blamed;
    else if (!exact)
        sample->ip = 0; /* the hardware saw an access, so it is the instruction that is in doubt */
}
