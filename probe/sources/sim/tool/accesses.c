#include "probe/sources/sim/tool/accesses.h"

#include "core/recording/records.h"

static bool is_word_constant(const IRExpr *expression) {
    return expression->tag == Iex_Const && expression->Iex.Const.con->tag == Ico_U64;
}

static struct place place_of(const IRExpr *atom, const struct place *places) {
    if (atom->tag == Iex_RdTmp)
        return places[atom->Iex.RdTmp.tmp];
    return (struct place){IRTemp_INVALID, (int64_t)atom->Iex.Const.con->Ico.U64};
}

static void note_place(IRTemp temporary, const IRExpr *value, struct place *places) {
    places[temporary] = (struct place){temporary, 0};
    if (value->tag == Iex_Binop && value->Iex.Binop.op == Iop_Add64 &&
        is_word_constant(value->Iex.Binop.arg2)) {
        places[temporary] = place_of(value->Iex.Binop.arg1, places);
        places[temporary].offset += value->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
    }
}

static uint16_t size_of(const IRTypeEnv *types, const IRExpr *value) {
    return sizeofIRType(typeOfIRExpr(types, value));
}

static struct ir_access guarded_load(const IRLoadG *load) {
    IRType widened, loaded;
    typeOfIRLoadGOp(load->cvt, &widened, &loaded);
    return (struct ir_access){load->addr, load->guard, .size = sizeofIRType(loaded),
                              .access = ACCESS_READ};
}

static struct ir_access helper_access(const IRDirty *call) {
    if (call->mFx == Ifx_None)
        return (struct ir_access){0};
    bool always = call->guard->tag == Iex_Const && call->guard->Iex.Const.con->Ico.U1;
    return (struct ir_access){call->mAddr, always ? NULL : call->guard, .size = call->mSize,
                              .access = (call->mFx == Ifx_Write ? 0 : ACCESS_READ) |
                                        (call->mFx == Ifx_Read ? 0 : ACCESS_WRITE)};
}

static struct ir_access statement_access(const IRTypeEnv *types, const IRStmt *statement) {
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag != Iex_Load)
            return (struct ir_access){0};
        return (struct ir_access){value->Iex.Load.addr, .size = sizeofIRType(value->Iex.Load.ty),
                                  .access = ACCESS_READ};
    }
    case Ist_Store: {
        const IRExpr *value = statement->Ist.Store.data;
        return (struct ir_access){
            statement->Ist.Store.addr, .size = size_of(types, value), .access = ACCESS_WRITE,
            .pushed = is_word_constant(value) ? value->Iex.Const.con->Ico.U64 : 0};
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        return (struct ir_access){swap->addr,
                                  .size = size_of(types, swap->dataLo) * (swap->dataHi ? 2 : 1),
                                  .access = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC};
    }
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        return (struct ir_access){store->addr, store->guard, .size = size_of(types, store->data),
                                  .access = ACCESS_WRITE};
    }
    case Ist_LoadG:
        return guarded_load(statement->Ist.LoadG.details);
    case Ist_Dirty:
        return helper_access(statement->Ist.Dirty.details);
    default:
        return (struct ir_access){0};
    }
}

bool ir_access_of(const IRTypeEnv *types, const IRStmt *statement, struct place *places,
                  struct ir_access *access) {
    if (statement->tag == Ist_WrTmp)
        note_place(statement->Ist.WrTmp.tmp, statement->Ist.WrTmp.data, places);
    *access = statement_access(types, statement);
    if (access->address)
        access->place = place_of(access->address, places);
    return access->address;
}

bool ir_access_merge(struct ir_access *earlier, const struct ir_access *later) {
    if (earlier->guard || later->guard || later->pushed || earlier->place.base != later->place.base)
        return false;
    int64_t distance = later->place.offset - earlier->place.offset;
    if (distance == 0 && later->size == earlier->size) {
        earlier->access |= later->access;
        return true;
    }
    if (earlier->access != later->access)
        return false;
    if (distance == -later->size) {
        earlier->address = later->address;
        earlier->place = later->place;
    } else if (distance != earlier->size) {
        return false;
    }
    earlier->size += later->size;
    return true;
}
