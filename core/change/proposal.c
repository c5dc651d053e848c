/* Places members by the System V and Itanium C++ rules, which #[repr(C)] follows too. */
#include "core/change/proposal.h"

enum { PACKING_MAX = 8 };
/* Of a type's cost. */
static const double COLD_PART = 0.15;

static uint64_t round_up(uint64_t value, uint64_t step) {
    return step > 1 ? (value + step - 1) / step * step : value;
}

bool member_can_move(const struct member *member) {
    return member->kind == MEMBER_DATA;
}

int32_t member_at(const struct type *type, uint64_t offset) {
    LIST_EACH(member, type->members) {
        bool inside = offset - member->offset < member->size || member->kind == MEMBER_FLEXIBLE;
        if (offset >= member->offset && inside && member->kind != MEMBER_BASE)
            return member - type->members.items;
    }
    /* Bases come second, because members may lie in a base's tail padding. */
    LIST_EACH(member, type->members) {
        if (offset >= member->offset && offset - member->offset < member->size)
            return member - type->members.items;
    }
    return NONE;
}

bool type_is_open_ended(const struct type *type) {
    return type->members.count &&
           type->members.items[type->members.count - 1].kind == MEMBER_FLEXIBLE;
}

uint64_t type_padding(const struct type *type) {
    uint64_t end = 0, padding = 0;
    LIST_EACH(member, type->members) {
        padding += member->offset > end ? member->offset - end : 0;
        end = MAX(end, member->offset + member->size);
    }
    return padding + (type->size > end ? type->size - end : 0);
}

/* Debug information does not give the n of #pragma pack(n), but the holes that it leaves do. */
uint32_t type_packing(const struct type *type) {
    if (!type->packed)
        return 0;
    uint32_t packing = type->declared_align || !type_padding(type) ? 1 : PACKING_MAX;
    while (type->size % packing)
        packing /= 2;
    LIST_EACH(member, type->members) {
        if (member->declared_align > 1)
            return 1;
        while (!member->bit_size && member->offset % MIN(MAX(member->align, 1), packing))
            packing /= 2;
    }
    return packing;
}

char *identifier_from(const char *name) {
    GString *identifier = g_string_new("");
    for (const char *at = name; *at && *at != '<' && *at != '['; at++) {
        if (*at == ':' || *at == '.')
            g_string_truncate(identifier, 0);
        else if (g_ascii_isalnum(*at) || *at == '_' || (unsigned char)*at >= 0x80)
            g_string_append_c(identifier, *at);
    }
    if (!identifier->len || g_ascii_isdigit(identifier->str[0]))
        g_string_prepend(identifier, "Item");
    return g_string_free(identifier, false);
}

/* One struct, as far as it has been laid out. */
struct builder {
    const struct type *type;
    uint32_t packing;
    GArray *placements;
    uint64_t next_bit, end_bit;
    uint32_t align;
    uint32_t first_align; /* see start_after_bases */
};

static uint32_t natural_align(uint32_t packing, const struct member *member) {
    uint32_t align = MAX(member->align, 1);
    if (packing == 1)
        return MAX(member->declared_align, 1);
    return packing ? MIN(align, packing) : align;
}

/* The first offset that cannot be in one `block` with the byte before `end`, in a struct that may
 * start at any multiple of `align`. */
static uint64_t clear_of(uint64_t end, uint32_t align, uint32_t block) {
    return round_up(end, align) + (block > align ? block - align : 0);
}

static void place(struct builder *builder, int32_t index, uint32_t wanted) {
    const struct member *member = &builder->type->members.items[index];
    uint32_t align = natural_align(builder->packing, member);
    wanted = MAX(wanted, builder->first_align);
    builder->first_align = 0;
    if (builder->packing > 1)
        wanted = MIN(wanted, builder->packing);
    uint32_t added = wanted > (member->bit_size ? 1 : align) ? wanted : 0;

    uint64_t bit = builder->type->kind == TYPE_UNION ? 0 : builder->next_bit;
    bool pads = added && builder->type->language == LANGUAGE_GO;
    bit = pads ? clear_of(bit / 8, builder->align, added) * 8 : round_up(bit, added * 8UL);
    uint64_t unit = MAX(member->unit_size, 1) * 8UL;
    if (!member->bit_size)
        bit = round_up(bit, align * 8UL);
    else if (!builder->packing && bit % unit + member->bit_size > unit)
        bit = round_up(bit, unit);

    struct placement placement = {index, bit / 8, bit % 8, added};
    g_array_append_val(builder->placements, placement);
    builder->next_bit = bit + (member->bit_size ? member->bit_size : member->size * 8);
    builder->end_bit = MAX(builder->end_bit, builder->next_bit);
    builder->align = MAX(builder->align, MAX(align, pads ? 0 : added));
}

/* A member may lie in a base's tail padding, whose length the debug information does not give. The
 * first member's present place bounds it, so whichever comes first takes that one's alignment. */
static void start_after_bases(struct builder *builder) {
    LIST_EACH(member, builder->type->members) {
        if (member->kind == MEMBER_DATA || member->kind == MEMBER_FLEXIBLE) {
            builder->next_bit = member->offset * 8;
            if (member->offset && !member->bit_size)
                builder->first_align = natural_align(builder->packing, member);
            return;
        }
    }
}

static void place_head(struct builder *builder) {
    bool has_base = false;
    LIST_EACH(member, builder->type->members) {
        if (member->kind != MEMBER_BASE && member->kind != MEMBER_VPTR)
            continue;
        struct placement placement = {member - builder->type->members.items, member->offset, 0, 0};
        g_array_append_val(builder->placements, placement);
        builder->end_bit = MAX(builder->end_bit, (member->offset + member->size) * 8);
        builder->align = MAX(builder->align, member->align);
        has_base |= member->kind == MEMBER_BASE;
    }
    builder->next_bit = builder->end_bit;
    if (has_base)
        start_after_bases(builder);
}

static void place_tail(struct builder *builder, const struct slot *slots) {
    for (size_t i = 0; i < builder->type->members.count; i++) {
        if (builder->type->members.items[slots[i].member].kind == MEMBER_FLEXIBLE)
            place(builder, slots[i].member, slots[i].align);
    }
    builder->first_align = 0;
    LIST_EACH(member, builder->type->members) {
        if (member->kind == MEMBER_VIRTUAL_BASE)
            place(builder, member - builder->type->members.items, 0);
    }
}

/* Go adds a byte after a last member of no size, so that its address lies inside the struct. */
static uint64_t go_size(const struct builder *builder, uint32_t block) {
    const GArray *placements = builder->placements;
    uint64_t end = builder->end_bit / 8;
    if (block > builder->align)
        return clear_of(end, builder->align, block);
    bool ends_empty =
        end && g_array_index(placements, struct placement, placements->len - 1).offset == end;
    return round_up(end + ends_empty, builder->align);
}

static struct proposed_struct lay_out(const struct type *type, const struct slot *slots,
                                      uint32_t part, bool first, uint32_t align) {
    struct builder builder = {
        .type = type,
        .packing = type_packing(type),
        .placements = g_array_new(false, false, sizeof(struct placement)),
        .align = first ? MAX(type->declared_align, 1) : 1,
    };
    /* Go's padding depends on the alignment of the whole. */
    for (size_t i = 0; type->language == LANGUAGE_GO && i < type->members.count; i++)
        if (slots[i].part == part)
            builder.align = MAX(builder.align, type->members.items[slots[i].member].align);
    if (first)
        place_head(&builder);
    for (size_t i = 0; i < type->members.count; i++) {
        if (slots[i].part == part && member_can_move(&type->members.items[slots[i].member]))
            place(&builder, slots[i].member, slots[i].align);
    }
    if (first)
        place_tail(&builder, slots);

    struct proposed_struct made = {.align = MAX(builder.align, align)};
    uint64_t least = type->language == LANGUAGE_CXX;
    made.size = round_up(MAX(round_up(builder.end_bit, 8) / 8, least), made.align);
    if (type->language == LANGUAGE_GO)
        made = (struct proposed_struct){.align = builder.align, .size = go_size(&builder, align)};
    made.placements.count = builder.placements->len;
    made.placements.items = (void *)g_array_free(builder.placements, false);
    return made;
}

/* The lowest part in use from `from` on, or UINT32_MAX. */
static uint32_t next_part(const struct type *type, const struct slot *slots, uint32_t from) {
    uint32_t part = UINT32_MAX;
    for (size_t i = 0; i < type->members.count; i++) {
        enum member_kind kind = type->members.items[slots[i].member].kind;
        /* A base or a vtable pointer can make up the first struct alone; a flexible array cannot.
         */
        bool counts = kind == MEMBER_DATA || (from == 0 && kind != MEMBER_FLEXIBLE);
        if (counts && slots[i].part >= from)
            part = MIN(part, slots[i].part);
    }
    return part;
}

/* The last struct is called cold if it is; the others go by their first member. */
static void name_structs(struct proposal *proposal, const struct type *type) {
    g_autofree char *stem = identifier_from(type->short_name);
    bool camel = g_ascii_isupper(stem[0]);
    LIST_EACH(made, *proposal) {
        if (made == proposal->items) {
            made->name = g_strdup(stem);
            continue;
        }
        const char *first = type->members.items[made->placements.items[0].member].name;
        double share = 0;
        LIST_EACH(placement, made->placements) {
            share += type->members.items[placement->member].share;
        }
        bool cold =
            made == proposal->items + proposal->count - 1 && share <= COLD_PART * type->share;
        g_autofree char *suffix = cold     ? g_strdup("cold")
                                  : *first ? identifier_from(first)
                                           : g_strdup_printf("part%td", made - proposal->items);
        if (camel)
            suffix[0] = g_ascii_toupper(suffix[0]);
        made->name =
            g_strconcat(stem, camel || g_str_has_suffix(stem, "_") ? "" : "_", suffix, NULL);
    }
}

struct proposal *proposal_new(const struct type *type, const struct slot *slots, uint32_t align) {
    GArray *structs = g_array_new(false, false, sizeof(struct proposed_struct));
    uint32_t part = next_part(type, slots, 0);
    do {
        bool first = structs->len == 0;
        struct proposed_struct made = lay_out(type, slots, part, first, first ? align : 0);
        g_array_append_val(structs, made);
    } while (part != UINT32_MAX && (part = next_part(type, slots, part + 1)) != UINT32_MAX);

    struct proposal *proposal = g_new(struct proposal, 1);
    proposal->count = structs->len;
    proposal->items = (void *)g_array_free(structs, false);
    name_structs(proposal, type);
    return proposal;
}

struct proposal *proposal_of_type(const struct type *type) {
    struct proposed_struct *same = g_new0(struct proposed_struct, 1);
    same->name = identifier_from(type->short_name);
    same->size = type->size;
    same->align = MAX(type->align, 1);
    same->placements.count = type->members.count;
    same->placements.items = g_new0(struct placement, type->members.count);
    for (size_t i = 0; i < type->members.count; i++) {
        const struct member *member = &type->members.items[i];
        same->placements.items[i] = (struct placement){i, member->offset, member->bit_offset, 0};
    }
    struct proposal *proposal = g_new(struct proposal, 1);
    *proposal = (struct proposal){same, 1};
    return proposal;
}

void proposal_free(struct proposal *proposal) {
    if (!proposal)
        return;
    LIST_EACH(made, *proposal) {
        g_free((char *)made->name);
        g_free(made->placements.items);
    }
    g_free(proposal->items);
    g_free(proposal);
}

struct slot *proposal_slots(const struct proposal *proposal) {
    GArray *slots = g_array_new(false, false, sizeof(struct slot));
    LIST_EACH(made, *proposal) {
        LIST_EACH(placement, made->placements) {
            struct slot slot = {placement->member, made - proposal->items, placement->added_align};
            g_array_append_val(slots, slot);
        }
    }
    return (void *)g_array_free(slots, false);
}

const struct placement *proposal_find(const struct proposal *proposal, int32_t member,
                                      size_t *part) {
    LIST_EACH(made, *proposal) {
        LIST_EACH(placement, made->placements) {
            if (placement->member != member)
                continue;
            if (part)
                *part = made - proposal->items;
            return placement;
        }
    }
    return NULL;
}

static bool same_struct(const struct proposed_struct *a, const struct proposed_struct *b) {
    if (a->size != b->size || a->align != b->align || a->placements.count != b->placements.count)
        return false;
    for (size_t i = 0; i < a->placements.count; i++) {
        const struct placement *ours = &a->placements.items[i], *theirs = &b->placements.items[i];
        if (ours->member != theirs->member || ours->offset != theirs->offset)
            return false;
    }
    return true;
}

bool proposal_equal(const struct proposal *a, const struct proposal *b) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_struct(&a->items[i], &b->items[i]))
            return false;
    return true;
}

uint64_t proposal_size(const struct proposal *proposal) {
    uint64_t size = 0;
    LIST_EACH(made, *proposal) {
        size += made->size;
    }
    return size;
}

static uint32_t go_added_block(const struct proposed_struct *made, const struct type *type) {
    if (!made->placements.count)
        return 0;
    const struct placement *last = &made->placements.items[made->placements.count - 1];
    uint64_t end = round_up(last->offset + type->members.items[last->member].size, made->align);
    uint64_t block = made->size - end + made->align;
    return made->size > end + made->align && !(block & (block - 1)) ? (uint32_t)block : 0;
}

uint32_t proposal_added_align(const struct proposal *proposal, const struct type *type) {
    if (type->language == LANGUAGE_GO)
        return go_added_block(proposal->items, type);
    uint32_t implied = MAX(type->declared_align, 1), packing = type_packing(type);
    LIST_EACH(placement, proposal->items[0].placements) {
        uint32_t natural = natural_align(packing, &type->members.items[placement->member]);
        implied = MAX(implied, MAX(natural, placement->added_align));
    }
    return proposal->items[0].align > implied ? proposal->items[0].align : 0;
}
