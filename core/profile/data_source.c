#include "core/profile/data_source.h"

#include "core/base/perf_abi.h"

enum place {
    PLACE_UNKNOWN,
    PLACE_L1,
    PLACE_L1_FILL,
    PLACE_L2,
    PLACE_L2_FILL,
    PLACE_LLC,
    PLACE_FAR_CACHE,
    PLACE_MEMORY,
};

static enum place place_by_number(union perf_mem_data_src source) {
    switch (source.mem_lvl_num) {
    case PERF_MEM_LVLNUM_L1:
        return PLACE_L1;
    case PERF_MEM_LVLNUM_LFB:
        return PLACE_L1_FILL;
    case PERF_MEM_LVLNUM_L2:
        return PLACE_L2;
    case PERF_MEM_LVLNUM_L2_MHB:
        return PLACE_L2_FILL;
    case PERF_MEM_LVLNUM_L3:
    case PERF_MEM_LVLNUM_L4:
    case PERF_MEM_LVLNUM_ANY_CACHE:
        return source.mem_remote ? PLACE_FAR_CACHE : PLACE_LLC;
    case PERF_MEM_LVLNUM_MSC:
    case PERF_MEM_LVLNUM_RAM:
    case PERF_MEM_LVLNUM_PMEM:
    case PERF_MEM_LVLNUM_CXL:
        return PLACE_MEMORY;
    default:
        return PLACE_UNKNOWN;
    }
}

/* The deprecated flags, which are all that old kernels and some stores set. */
static enum place place_by_flags(unsigned flags) {
    if (flags & PERF_MEM_LVL_L1)
        return PLACE_L1;
    if (flags & PERF_MEM_LVL_LFB)
        return PLACE_L1_FILL;
    if (flags & PERF_MEM_LVL_L2)
        return PLACE_L2;
    /* AMD before Zen 4 sets a remote cache too for any cache of the local node. */
    if (flags & PERF_MEM_LVL_L3)
        return PLACE_LLC;
    if (flags & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2))
        return PLACE_FAR_CACHE;
    if (flags & (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2))
        return PLACE_MEMORY;
    return PLACE_UNKNOWN;
}

static enum operation operation_of(union perf_mem_data_src source) {
    if (source.mem_op & PERF_MEM_OP_LOAD)
        return OPERATION_LOAD;
    return source.mem_op & PERF_MEM_OP_STORE ? OPERATION_STORE : OPERATION_NONE;
}

struct data_source data_source_decode(uint64_t word) {
    static const enum level levels[] = {[PLACE_L1] = LEVEL_L1,
                                        [PLACE_L2] = LEVEL_L2,
                                        [PLACE_LLC] = LEVEL_LLC,
                                        [PLACE_FAR_CACHE] = LEVEL_PEER,
                                        [PLACE_MEMORY] = LEVEL_DRAM};
    union perf_mem_data_src source = {.val = word};
    enum place place = place_by_number(source);
    if (place == PLACE_UNKNOWN)
        place = place_by_flags(source.mem_lvl);
    bool missed_there = source.mem_lvl & PERF_MEM_LVL_MISS;

    struct data_source decoded = {
        .operation = operation_of(source),
        .level = missed_there ? LEVEL_UNKNOWN : levels[place],
        .l1_miss = place > PLACE_L1 || (missed_there && place == PLACE_L1),
        .l2_miss = place > PLACE_L2 || (missed_there && place == PLACE_L2),
        .llc_miss = place > PLACE_LLC || (missed_there && place == PLACE_LLC),
        .locked = source.mem_lock & PERF_MEM_LOCK_LOCKED,
        .hitm = source.mem_snoop & PERF_MEM_SNOOP_HITM,
        .peer = source.mem_snoopx & PERF_MEM_SNOOPX_PEER,
        .tlb_miss = source.mem_dtlb & PERF_MEM_TLB_MISS,
        .snoop_known = source.mem_snoop & ~PERF_MEM_SNOOP_NA,
        .tlb_known = source.mem_dtlb & (PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS),
    };
    if (decoded.hitm || decoded.peer) {
        decoded.level = LEVEL_PEER;
        decoded.l1_miss = true;
    }
    return decoded;
}

uint64_t data_source_with_operation(uint64_t word, enum operation operation) {
    static const unsigned flags[] = {[OPERATION_NONE] = PERF_MEM_OP_NA,
                                     [OPERATION_LOAD] = PERF_MEM_OP_LOAD,
                                     [OPERATION_STORE] = PERF_MEM_OP_STORE};
    union perf_mem_data_src source = {.val = word};
    source.mem_op = flags[operation];
    return source.val;
}

struct misses data_source_no_misses(uint32_t abilities) {
    int64_t level = abilities & RUN_SEES_LEVELS ? 0 : COUNT_UNKNOWN;
    return (struct misses){.l1 = level,
                           .l2 = level,
                           .llc = level,
                           .tlb = abilities & RUN_SEES_TLB ? 0 : COUNT_UNKNOWN,
                           .hitm = abilities & RUN_SEES_HITM ? 0 : COUNT_UNKNOWN,
                           .conflict = COUNT_UNKNOWN};
}

static void count_if_known(int64_t *count, bool happened) {
    if (*count != COUNT_UNKNOWN)
        *count += happened;
}

void data_source_count(uint64_t word, struct misses *misses) {
    struct data_source source = data_source_decode(word);
    if (source.operation != OPERATION_LOAD)
        return;
    count_if_known(&misses->l1, source.l1_miss);
    count_if_known(&misses->l2, source.l2_miss);
    count_if_known(&misses->llc, source.llc_miss);
    count_if_known(&misses->tlb, source.tlb_miss);
    count_if_known(&misses->hitm, source.hitm);
}
