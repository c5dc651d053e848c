#include "probe/sources/sim/tool/instrument.h"

#include "probe/sources/sim/tool/accesses.h"
#include "probe/sources/sim/tool/channel.h"
#include "probe/sources/sim/tool/mappings.h"
#include "probe/sources/sim/tool/trace.h"

struct builder {
    struct sim_machine *machine;
    IRSB *out;
    uint64_t ip;
    uint8_t length;
    struct ir_access pending; /* held back, as the instruction's next access may be part of it */

    IRExpr *word, *entry; /* the trace word, and the address in it */
    uint32_t entries;     /* written since those two were computed */
    uint32_t instructions;
};

static IRExpr *word_constant(uint64_t value) {
    return IRExpr_Const(IRConst_U64(value));
}

/* Instrumented code must be flat: every operand a temporary or a constant. */
static IRExpr *bind(struct builder *builder, IRExpr *value) {
    IRTemp temporary = newIRTemp(builder->out->tyenv, typeOfIRExpr(builder->out->tyenv, value));
    addStmtToIRSB(builder->out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *plus(struct builder *builder, IRExpr *atom, uint64_t amount) {
    return amount ? bind(builder, IRExpr_Binop(Iop_Add64, atom, word_constant(amount))) : atom;
}

static IRExpr *low_half(struct builder *builder, IRExpr *word) {
    return bind(builder, IRExpr_Unop(Iop_64to32, word));
}

static IRExpr *read_word(struct builder *builder) {
    return bind(builder, IRExpr_Get(TRACE_WORD_OFFSET, Ity_I64));
}

static void use_word(struct builder *builder, IRExpr *word) {
    builder->word = word;
    builder->entry = bind(builder, IRExpr_Unop(Iop_32Uto64, low_half(builder, word)));
    builder->entries = 0;
}

static void add_drain_if_full(struct builder *builder, uint32_t accesses) {
    IRExpr *limit = IRExpr_Const(IRConst_U32(trace_limit(accesses)));
    IRExpr *next = low_half(builder, read_word(builder));
    IRDirty *call = unsafeIRDirty_0_N(0, "trace_drain", trace_drain, mkIRExprVec_0());
    call->guard = bind(builder, IRExpr_Binop(Iop_CmpLT32U, limit, next));
    call->nFxState = 1;
    call->fxState[0].fx = Ifx_Modify;
    call->fxState[0].offset = TRACE_WORD_OFFSET;
    call->fxState[0].size = sizeof(uint64_t);
    call->fxState[0].nRepeats = call->fxState[0].repeatLen = 0;
    addStmtToIRSB(builder->out, IRStmt_Dirty(call));
}

static void store(struct builder *builder, size_t member, IRExpr *value) {
    IRExpr *at =
        plus(builder, builder->entry, builder->entries * sizeof(struct sim_access) + member);
    addStmtToIRSB(builder->out, IRStmt_Store(Iend_LE, at, value));
}

static void add_pending(struct builder *builder, enum sim_role role) {
    const struct ir_access *access = &builder->pending;
    if (!access->address)
        return;
    if (SIM_CALLS_PUSH && access->pushed == builder->ip + builder->length)
        role = SIM_CALL;
    mappings_visit(builder->machine, builder->ip);
    struct sim_site *site =
        sim_site_of(builder->machine, (struct sim_instruction){builder->ip, builder->length,
                                                               access->access, access->size, role});
    store(builder, offsetof(struct sim_access, address), access->address);
    store(builder, offsetof(struct sim_access, site), word_constant((uintptr_t)site));
    if (access->guard) {
        uint64_t written = builder->entries * sizeof(struct sim_access);
        IRExpr *kept = plus(builder, builder->word, written + sizeof(struct sim_access));
        IRExpr *dropped = plus(builder, builder->word, written);
        use_word(builder, bind(builder, IRExpr_ITE(access->guard, kept, dropped)));
    } else {
        builder->entries++;
    }
    builder->pending.address = NULL;
}

/* Goes before each way out of the block. */
static void add_commit(struct builder *builder, enum sim_role role) {
    add_pending(builder, role);
    uint64_t advance = builder->entries * sizeof(struct sim_access) +
                       ((uint64_t)builder->instructions << TRACE_INSTRUCTIONS_SHIFT);
    addStmtToIRSB(builder->out,
                  IRStmt_Put(TRACE_WORD_OFFSET, plus(builder, builder->word, advance)));
}

#ifdef VGA_arm64
static bool is_meant_to_trap(const uint8_t *code) {
    return !code[2] && !code[3]; /* udf */
}

static bool is_avx512(__attribute__((unused)) const uint8_t *code) {
    return false;
}
#else
static bool is_meant_to_trap(const uint8_t *code) {
    enum { ESCAPE = 0x0f, UD2 = 0x0b };
    return code[0] == ESCAPE && code[1] == UD2;
}

/* The instructions on mask registers are AVX-512 too, but have the older prefix. */
static bool is_avx512(const uint8_t *code) {
    enum { EVEX = 0x62, VEX_2 = 0xc5 };
    return code[0] == EVEX || (code[0] == VEX_2 && (code[2] >> 4 == 0x4 || code[2] >> 4 == 0x9));
}
#endif

static void report_undecodable(uint64_t ip) {
    const uint8_t *code = (const uint8_t *)ip;
    if (VG_(am_is_valid_for_client)(ip, sizeof(uint32_t), VKI_PROT_READ) && !is_meant_to_trap(code))
        channel_put(&(struct wire_message){WIRE_UNDECODABLE, .undecodable = {ip, is_avx512(code)}},
                    NULL);
}

static bool ends_by_link(const IRSB *block) {
    return !SIM_CALLS_PUSH && (block->jumpkind == Ijk_Call || block->jumpkind == Ijk_Ret);
}

static void add_end(struct builder *builder, const IRSB *block) {
    enum sim_role role = block->jumpkind == Ijk_Ret ? SIM_RETURN : SIM_PLAIN;
    if (ends_by_link(block)) {
        add_pending(builder, SIM_PLAIN);
        IRExpr *top = IRExpr_Get(offsetof(guest_state, GUEST_STACK_POINTER), Ity_I64);
        builder->pending = (struct ir_access){.address = bind(builder, top)};
        role = role ?: SIM_CALL;
    }
    add_commit(builder, role);
}

static struct place *places_new(const IRSB *block) {
    struct place *places = LibVEX_Alloc(block->tyenv->types_used * sizeof *places);
    for (Int i = 0; i < block->tyenv->types_used; i++)
        places[i] = (struct place){i, 0};
    return places;
}

static uint32_t count_accesses(const IRSB *block, struct place *places) {
    uint32_t count = 0;
    struct ir_access access;
    for (Int i = 0; i < block->stmts_used; i++)
        count += ir_access_of(block->tyenv, block->stmts[i], places, &access);
    return count;
}

IRSB *instrument_block(struct sim_machine *machine, const IRSB *block) {
    struct builder builder = {.machine = machine, .out = deepCopyIRSBExceptStmts(block)};
    struct place *places = places_new(block);
    uint32_t accesses = count_accesses(block, places) + ends_by_link(block);
    if (accesses)
        add_drain_if_full(&builder, accesses);
    use_word(&builder, read_word(&builder));

    for (Int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        struct ir_access access;
        if (statement->tag == Ist_IMark) {
            add_pending(&builder, SIM_PLAIN);
            builder.ip = statement->Ist.IMark.addr;
            builder.length = statement->Ist.IMark.len;
            builder.instructions++;
        } else if (statement->tag == Ist_Exit) {
            add_commit(&builder, SIM_PLAIN);
        } else if (ir_access_of(block->tyenv, statement, places, &access) &&
                   !(builder.pending.address && ir_access_merge(&builder.pending, &access))) {
            add_pending(&builder, SIM_PLAIN);
            builder.pending = access;
        }
        addStmtToIRSB(builder.out, statement);
    }
    add_end(&builder, block);
    if (block->jumpkind == Ijk_NoDecode)
        addStmtToIRSB(builder.out,
                      IRStmt_Dirty(unsafeIRDirty_0_N(0, "report_undecodable", report_undecodable,
                                                     mkIRExprVec_1(word_constant(builder.ip)))));
    return builder.out;
}
