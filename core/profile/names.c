#include "core/profile/names.h"

#define PICK(value, ...) ((const char *const[]){__VA_ARGS__})[value]

const char *source_name(enum source source) {
    return PICK(source, "timer", "hardware", "sim");
}

const char *transport_name(enum transport transport) {
    return PICK(transport, "bpf", "perf", "file", "valgrind");
}

const char *language_name(enum language language) {
    return PICK(language, "c", "c++", "rust", "go");
}

const char *type_kind_name(enum type_kind kind) {
    return PICK(kind, "struct", "class", "union");
}

const char *member_kind_name(enum member_kind kind) {
    return PICK(kind, "data", "flexible", "base", "virtual_base", "vptr");
}

const char *field_kind_name(enum field_kind kind) {
    return PICK(kind, "member", "behind", "variable", "local", "allocator");
}

const char *evidence_name(enum evidence evidence) {
    return PICK(evidence, "address", "flow", "caller", "neighbour");
}

const char *order_name(enum order order) {
    return PICK(order, NULL, "fixed", "strided", "random", "indirect", "dependent", "chase");
}

const char *residence_name(enum residence residence) {
    return PICK(residence, NULL, "array", "pool", "separate", "static", "stack");
}

const char *bound_name(enum bound bound) {
    return PICK(bound, NULL, "neither", "latency", "bandwidth");
}

const char *code_shape_name(enum code_shape shape) {
    return PICK(shape, "scalar", "packed", "gather");
}

const char *sharing_kind_name(enum sharing_kind kind) {
    return PICK(kind, "false", "true");
}

const char *speedup_basis_name(enum speedup_basis basis) {
    return PICK(basis, "model", "replay");
}

const char *seen_name(enum seen seen) {
    return PICK(seen, NULL, "none", "part", "all");
}

const char *access_name(uint8_t access) {
    if (access & ACCESS_ATOMIC)
        return "atomic";
    return PICK(access & (ACCESS_READ | ACCESS_WRITE), NULL, "read", "write", "update");
}

const char *faults_provenance(const struct run *run) {
    return run->abilities & RUN_SEES_KERNEL ? "measured" : "estimated";
}

const char *rate_provenance(const struct run *run, const struct loop *loop) {
    return run->source == SOURCE_SIM ? "simulated"
           : loop->rate_is_measured  ? "measured"
                                     : "estimated";
}

struct provenance provenance_of(enum source source) {
    static const struct provenance by_source[] = {
        [SOURCE_TIMER] = {"measured", "estimated", NULL, "estimated", "estimated"},
        [SOURCE_HARDWARE] = {"measured", "measured", "measured", "estimated", "estimated"},
        [SOURCE_SIM] = {"simulated", "simulated", "simulated", "estimated", "simulated"},
    };
    return by_source[source];
}
