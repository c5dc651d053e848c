#include "analyzer/naming/reading.h"

#include "analyzer/naming/storage.h"

enum { STEPS_MAX = 2000, BIAS_ELEMENTS_MAX = 4, UNROLLED_ELEMENTS_MAX = 8, SMALL_STRUCT_MAX = 16 };

struct walk {
    struct reading *reading;
    const struct access_shape *shape;
    int steps;
    bool misfit;
    bool has_skipped; /* a member that is loaded in vain */
};

/* The leaf so far, and where the type being looked at lies. */
struct cursor {
    struct leaf leaf;
    uint64_t in_holder, in_object;
    struct displacement where; /* its constant is relative to that type */
    uint64_t size;             /* of the part of the access that is left */
    uint64_t skipped;          /* of the part before it */
    uint64_t repeats_after;    /* the size of the elements that the access runs through, or 0 */
    bool in_library;           /* members add nothing to the path */
    bool varies;               /* an index moves the access within what the path names */
    int depth;
};

static void walk_type(struct walk *walk, struct cursor *at, const struct data_type *type);

/* All but its arrays, which are large. */
static void reading_clear(struct reading *reading) {
    reading->count = reading->passed_count = 0;
    reading->offset = reading->object_offset = 0;
    reading->pointee = NULL;
    reading->indexed = reading->exact = reading->varies = reading->vague = false;
}

static void extend_path(struct cursor *at, const char *separator, const char *name) {
    /* Rust numbers a tuple's fields __0, __1. */
    if (g_str_has_prefix(name, "__") && g_ascii_isdigit(name[2]))
        name += 2;
    g_strlcat(at->leaf.path, separator, sizeof at->leaf.path);
    g_strlcat(at->leaf.path, name, sizeof at->leaf.path);
}

/* A library's type may hide an array, but not one whose step is as long as the whole member. */
static bool index_may_stay(const struct cursor *at) {
    uint64_t step = (uint64_t)greatest_divisor(at->where.factors[0], 0);
    return at->in_library &&
           (!at->leaf.holder || at->leaf.type->incomplete || step < at->leaf.size);
}

/* An element's bytes recur all through the access. */
static bool is_loaded_in_vain(const struct access_shape *shape, const struct cursor *at) {
    uint64_t step = greatest_divisor((int64_t)at->repeats_after, shape->period);
    for (uint64_t byte = 0; shape->unused && byte < MIN(at->size, step); byte++)
        for (uint64_t place = (at->skipped + byte) % step; place < shape->period; place += step)
            if (!(shape->unused >> place & 1))
                return false;
    return shape->unused;
}

static void emit(struct walk *walk, const struct cursor *at, const struct data_type *type) {
    struct reading *reading = walk->reading;
    walk->misfit |= at->where.count && !index_may_stay(at);
    bool whole = !at->where.constant && walk->shape->size == type->size;
    if (!reading->count && !walk->has_skipped) {
        reading->offset = at->in_holder + at->where.constant;
        reading->object_offset = at->in_object + at->where.constant;
        reading->varies = at->varies;
        reading->exact =
            whole && walk->shape->class != (type->floating ? CLASS_INTEGER : CLASS_FLOAT);
    }
    if (is_loaded_in_vain(walk->shape, at)) {
        walk->has_skipped = true;
        return;
    }
    if (!reading->count && whole && type->kind == DATA_POINTER) {
        const struct data_type *erased =
            at->leaf.container ? storage_erased_element(at->leaf.container) : NULL;
        reading->pointee = erased ?: data_type_target(type);
    }
    for (struct leaf *seen = reading->leaves; seen < reading->leaves + reading->count; seen++) {
        if (seen->holder == at->leaf.holder && strcmp(seen->path, at->leaf.path) == 0) {
            seen->bytes += at->size;
            if (seen->used_offset + seen->used_size == at->in_object + at->where.constant)
                seen->used_size += at->size;
            return;
        }
    }
    if (reading->count == LEAVES_MAX)
        return;
    struct leaf *leaf = &reading->leaves[reading->count++];
    *leaf = at->leaf;
    leaf->bytes = at->size;
    leaf->used_offset = at->varies ? at->in_object - at->in_holder + leaf->offset
                                   : at->in_object + at->where.constant;
    leaf->used_size = at->varies && leaf->size ? leaf->size : at->size;
}

static void begin_holder(struct cursor *at, const struct data_type *record) {
    at->leaf =
        (struct leaf){.holder = record, .object = record, .type = record, .size = record->size};
    at->in_holder = at->in_object = 0;
    at->in_library = at->varies = false;
}

/* Drops the factors that step from one element to another. */
static bool absorb_factors(struct displacement *where, uint64_t element_size) {
    int kept = 0, count = where->count;
    for (int i = 0; i < count; i++)
        if (where->factors[i] % (int64_t)element_size)
            where->factors[kept++] = where->factors[i];
    where->count = kept;
    return kept < count;
}

static void walk_elements(struct walk *walk, struct cursor *at, const struct data_type *element) {
    uint64_t size = element->size, first = (uint64_t)modulo(at->where.constant, (int64_t)size);
    uint64_t left = MIN(at->size, size);
    for (; left; first = 0) { /* twice, if the access runs on into the next element */
        struct cursor inner = *at;
        inner.where.constant = (int64_t)first;
        inner.size = MIN(left, size - first);
        inner.repeats_after = at->size > size ? size : at->repeats_after;
        inner.skipped += MIN(at->size, size) - left;
        left -= inner.size;
        walk_type(walk, &inner, element);
    }
}

static void walk_array(struct walk *walk, struct cursor *at, const struct data_type *array) {
    const struct data_type *element = array->element;
    if (!element->size) {
        at->where.count = 0;
        emit(walk, at, array);
        return;
    }
    bool indexed = absorb_factors(&at->where, element->size);
    if (data_type_is_users(element) && element->name) {
        begin_holder(at, element);
        walk->reading->indexed = true;
    } else if (!at->in_library || indexed ||
               g_str_has_prefix(at->leaf.type->name ?: "", "std::array<")) {
        if (!g_str_has_suffix(at->leaf.path, "[]"))
            extend_path(at, "", "[]");
        at->leaf.row_size = element->kind == DATA_ARRAY ? element->size : at->leaf.row_size;
        at->leaf.element_size = (uint32_t)MIN(element->size, UINT32_MAX);
        at->leaf.type = element;
        at->varies |= indexed;
        if (!at->varies) /* a constant index says just which bytes are used */
            at->in_object +=
                at->where.constant - modulo(at->where.constant, (int64_t)element->size);
        walk->reading->vague |= element->size == 1 && !at->in_library;
    }
    walk_elements(walk, at, element);
}

/* Of a base that another library defines, only that much is known. */
static bool reads_virtual_table(const struct cursor *at, const struct data_member *base) {
    Dwarf_Die derived = at->leaf.type->die;
    return base->type->incomplete && !base->offset && !at->where.constant &&
           at->size == WORD_SIZE && dwarf_hasattr(&derived, DW_AT_containing_type);
}

static void enter_member(struct cursor *inner, const struct data_member *member) {
    inner->in_holder += member->offset;
    inner->in_object += member->offset;
    bool at_top = inner->leaf.holder && !*inner->leaf.path;
    bool is_foreign = member->type->internal || member->type->incomplete;
    if (member->kind == MEMBER_BASE && at_top && !is_foreign) {
        inner->leaf.holder = inner->leaf.type = member->type;
        inner->in_holder = 0;
    }
    const char *name = member->name ?: at_top && is_foreign ? "<base>" : NULL;
    bool is_vptr = member->kind == MEMBER_VPTR ||
                   (!member->name && is_foreign && reads_virtual_table(inner, member));
    if (is_vptr)
        name = "<vptr>";
    if (inner->in_library || !name)
        return;
    extend_path(inner, ".", name);
    inner->leaf.is_vptr |= is_vptr && !inner->leaf.first_member;
    inner->leaf.member = member;
    inner->leaf.first_member = inner->leaf.first_member ?: name;
    inner->leaf.type = member->type;
    inner->leaf.offset = inner->in_holder;
    inner->leaf.size = member->size;
    inner->leaf.element_size = 0;
    inner->leaf.is_atomic |= member->is_atomic;
}

static bool bits_overlap(const struct walk *walk, const struct cursor *at,
                         const struct data_member *member) {
    int64_t first = ((int64_t)member->offset - at->where.constant + (int64_t)at->skipped) * 8 +
                    member->bit_offset;
    for (int64_t bit = MAX(first, 0); bit < MIN(first + member->bit_size, 64); bit++)
        if (walk->shape->bits >> bit & 1)
            return true;
    return false;
}

static void walk_member(struct walk *walk, const struct cursor *at,
                        const struct data_member *member, bool is_last) {
    int64_t start = (int64_t)member->offset, from = MAX(at->where.constant, start);
    int64_t to = at->where.constant + (int64_t)at->size;
    if (!is_last || !data_type_open_ended(member->type))
        to = MIN(to, start + (int64_t)member->size);
    if (from >= to || (member->bit_size && walk->shape->bits && !bits_overlap(walk, at, member)))
        return;
    struct cursor inner = *at;
    enter_member(&inner, member);
    inner.skipped += from - at->where.constant;
    inner.where.constant = from - start;
    inner.size = (uint64_t)(to - from);
    walk_type(walk, &inner, member->type);
}

/* 0 if the member does not fit the access, 2 if it fits exactly. */
static int fit_of(struct walk *walk, const struct cursor *at, const struct data_member *member,
                  const struct data_type **pointee) {
    struct reading scratch;
    reading_clear(&scratch);
    struct walk trial = {.reading = &scratch, .shape = walk->shape, .steps = walk->steps};
    walk_member(&trial, at, member, false);
    walk->steps = trial.steps;
    *pointee = scratch.pointee && data_type_is_users(scratch.pointee) ? scratch.pointee : NULL;
    return trial.misfit || !scratch.count ? 0 : 1 + scratch.exact;
}

static void walk_union(struct walk *walk, struct cursor *at, const struct data_type *record) {
    const struct data_member *best = NULL;
    int best_fit = 0, ties = 0, pointees = 0;
    const struct data_type *pointee = NULL;
    g_autoptr(GString) choices = g_string_new(NULL);
    LIST_EACH(member, record->members) {
        const struct data_type *target = NULL;
        /* A variant without fields, such as None, has the enum's size but holds nothing. */
        bool holds_data = record->is_union ||
                          (member->is_variant && data_type_opened(member->type)->members.count);
        int fit = holds_data ? fit_of(walk, at, member, &target) : 0;
        if (target && !(pointee && data_type_same(pointee, target)))
            pointee = target, pointees++;
        if (fit > best_fit) {
            best = member, best_fit = fit, ties = 0;
            g_string_truncate(choices, 0);
        }
        if (fit && fit == best_fit)
            g_string_append_printf(choices, "%s%s", ties++ ? "|" : "{", member->name ?: "...");
    }
    if (best && (ties == 1 || at->in_library)) {
        walk_member(walk, at, best, false);
    } else if (best) {
        if (at->leaf.type != record || !*at->leaf.path) {
            extend_path(at, ".", g_string_append_c(choices, '}')->str);
            at->leaf.offset = at->in_holder, at->leaf.size = record->size, at->leaf.type = record;
        }
        at->where.count = 0;
        walk->reading->vague = true;
        emit(walk, at, record);
        /* A word that is later followed was a pointer, and here only one member is. */
        walk->reading->pointee = pointees == 1 ? pointee : NULL;
    }
}

/* A compiler folds the 1 of a[i - 1] into the constant, which then lies just outside the array. */
static void move_into_array(struct cursor *at, const struct data_type *record) {
    int64_t constant = at->where.constant, moved = constant;
    int near = 0;
    LIST_EACH(member, record->members) {
        int64_t from = constant - (int64_t)member->offset;
        bool open = member->type->kind == DATA_ARRAY && member->type->count <= 1;
        if (from >= 0 && (open || from < (int64_t)member->size) && member->type->kind >= DATA_ARRAY)
            return;
        int64_t step = member->type->kind == DATA_ARRAY ? (int64_t)member->type->element->size : 0;
        if (step && at->where.factors[0] % step == 0 && from >= -BIAS_ELEMENTS_MAX * step &&
            from < (int64_t)member->size + BIAS_ELEMENTS_MAX * step) {
            moved = (int64_t)member->offset + modulo(from, step);
            near++;
        }
    }
    if (near == 1)
        at->where.constant = moved;
}

static void enter_record(struct walk *walk, struct cursor *at, const struct data_type *record) {
    struct reading *reading = walk->reading;
    if (!reading->count && reading->passed_count < RECORDS_PASSED_MAX)
        reading->passed[reading->passed_count++] = record;
    if (record->internal) {
        /* A tuple is no type of the user's, but its positions mean something to them. */
        at->in_library |= !data_type_is_tuple(record);
        at->leaf.is_atomic |= storage_is_atomic(record);
        if (!at->leaf.storage && (at->leaf.storage = storage_of(record)))
            at->leaf.container = record;
    } else if (record->name && !at->leaf.holder) {
        begin_holder(at, record);
    } else if (record->name && at->leaf.storage == STORAGE_NONE) {
        at->in_library = false;
    }
}

static void walk_record(struct walk *walk, struct cursor *at, const struct data_type *record) {
    enter_record(walk, at, data_type_opened(record));
    int before = walk->reading->count;
    if (at->where.count)
        move_into_array(at, record);
    bool has_variants = false;
    LIST_EACH(member, record->members)
        has_variants |= member->is_variant;
    /* In Option<Box<T>> the tag is the pointer, and the pointer says more. */
    if (record->is_union || (has_variants && record->internal))
        walk_union(walk, at, record);
    if (record->is_union || walk->reading->count > before)
        return;
    LIST_EACH(member, record->members)
        if (!member->is_variant && member->kind != MEMBER_VIRTUAL_BASE)
            walk_member(walk, at, member,
                        member == &record->members.items[record->members.count - 1]);
    if (has_variants && walk->reading->count == before)
        walk_union(walk, at, record);
    if (at->in_library && walk->reading->count == before &&
        (record->incomplete || record->size > 1))
        emit(walk, at, record);
}

static void walk_type(struct walk *walk, struct cursor *at, const struct data_type *type) {
    if (++walk->steps > STEPS_MAX || ++at->depth > NESTING_MAX)
        walk->misfit = true;
    else if (type->kind == DATA_ARRAY)
        walk_array(walk, at, type);
    else if (storage_raw_content(type))
        walk_type(walk, at, storage_raw_content(type));
    else if (type->kind == DATA_RECORD && (!type->incomplete || type->internal))
        walk_record(walk, at, type);
    else
        emit(walk, at, type);
}

/* A small struct's size divides many a factor by chance: a link's, when the index is really into an
 * array of the struct around the link. */
bool reading_may_be_beside(const struct data_type *type, const struct displacement *where) {
    int64_t reach =
        (int64_t)type->size * (type->size > SMALL_STRUCT_MAX ? UNROLLED_ELEMENTS_MAX : 1);
    return where->swept ||
           (where->constant >= -reach && where->constant < reach + (int64_t)type->size);
}

bool reading_make(const struct data_type *type, bool in_array, const struct displacement *where,
                  const struct access_shape *shape, struct reading *reading) {
    reading_clear(reading);
    struct walk walk = {.reading = reading, .shape = shape};
    struct cursor at = {
        .leaf = {.type = type, .size = type->size}, .where = *where, .size = shape->size};
    if (type->kind == DATA_VOID || where->constant < -(int64_t)TYPE_SIZE_MAX ||
        where->constant > (int64_t)TYPE_SIZE_MAX)
        return false;
    bool inside = where->constant >= 0 && (uint64_t)where->constant < type->size;
    bool is_users = data_type_is_users(type), open_ended = data_type_open_ended(type);
    if (in_array && type->size && !(is_users && open_ended)) {
        /* An offset is taken modulo a struct's size only on the evidence of a stride: without one,
         * an offset past the end is a cast to a larger type. */
        reading->indexed = absorb_factors(&at.where, type->size);
        if (type->kind == DATA_RECORD && !inside &&
            !(reading->indexed && reading_may_be_beside(type, where)))
            return false;
        if (type->kind == DATA_SCALAR || type->kind == DATA_POINTER)
            at.where.count = 0;
        at.leaf.element_size = (uint32_t)MIN(type->size, UINT32_MAX);
        at.leaf.row_size = type->kind == DATA_ARRAY ? type->size : 0;
        reading->vague = type->size == 1 && !is_users;
        walk_elements(&walk, &at, type);
    } else if (inside || where->count || (where->constant >= 0 && (open_ended || type->internal))) {
        walk_type(&walk, &at, type);
    }
    if (reading->count > 1)
        reading->pointee = NULL;
    return reading->count && !walk.misfit && !(is_users && type->incomplete);
}

bool reading_passes(const struct reading *reading, const struct data_type *record) {
    for (int i = 0; i < reading->passed_count; i++)
        if (data_type_same(reading->passed[i], record))
            return true;
    return false;
}
