/* The bytes are JSON, shaped as schema.c says, without the keys that hold their default. */
#include "core/profile/encoding.h"

#include "core/profile/schema.h"

#include <jansson.h>
#include <math.h>

typedef LIST(char) any_list;

static int64_t integer_load(const struct schema_slot *slot, const void *at) {
    switch (slot->size) {
    case sizeof(uint8_t):
        return *(const uint8_t *)at;
    case sizeof(uint32_t):
        return slot->low < 0 ? (int64_t) * (const int32_t *)at : *(const uint32_t *)at;
    default:
        return *(const int64_t *)at;
    }
}

static void integer_store(const struct schema_slot *slot, void *at, int64_t value) {
    if (slot->size == sizeof(uint8_t))
        *(uint8_t *)at = value;
    else if (slot->size == sizeof(uint32_t))
        *(uint32_t *)at = value;
    else
        *(int64_t *)at = value;
}

static json_t *encode(const struct schema_slot *slot, const void *at);

static json_t *encode_struct(const struct schema_slot *slot, const char *at) {
    json_t *object = json_object();
    for (const struct schema_slot *member = slot->inner; member->key; member++) {
        json_t *value = encode(member, at + member->offset);
        if (value)
            json_object_set_new_nocheck(object, member->key, value);
    }
    return object;
}

static json_t *encode_list(const struct schema_slot *slot, const void *at) {
    any_list list;
    memcpy(&list, at, sizeof list);
    json_t *array = list.count ? json_array() : NULL;
    for (size_t i = 0; i < list.count; i++) {
        json_t *item = encode(slot->inner, list.items + i * slot->inner->size);
        json_array_append_new(array, item ? item : json_null());
    }
    return array;
}

/* NULL for the default. */
static json_t *encode(const struct schema_slot *slot, const void *at) {
    switch (slot->kind) {
    case SLOT_SHARE:
        return *(const double *)at == 0 ? NULL : json_real(*(const double *)at);
    case SLOT_REAL:
        return json_real(*(const double *)at);
    case SLOT_TEXT:
    case SLOT_LINES: {
        const char *text = *(const char *const *)at;
        return text && *text ? json_string(text) : NULL;
    }
    case SLOT_STRUCT:
        return encode_struct(slot, at);
    case SLOT_LIST:
        return encode_list(slot, at);
    default: {
        int64_t value = integer_load(slot, at);
        bool unset = value == slot->missing || (slot->kind == SLOT_POWER && value == 0);
        return unset ? NULL : json_integer(value);
    }
    }
}

static int append_bytes(const char *bytes, size_t size, void *text) {
    g_string_append_len(text, bytes, size);
    return 0;
}

GBytes *profile_encode(const struct profile *profile) {
    json_auto_t *root = encode(&profile_schema, profile);
    GString *text = g_string_new(NULL);
    json_dump_callback(root, append_bytes, text, JSON_COMPACT);
    return g_string_free_to_bytes(text);
}

struct decoder {
    struct profile *profile;
    const json_t *root;
    const char *bad_key;
};

static bool decode(struct decoder *decoder, const struct schema_slot *slot, const json_t *json,
                   void *at);

static bool decode_integer(const struct decoder *decoder, const struct schema_slot *slot,
                           const json_t *json, void *at) {
    int64_t value = json ? json_integer_value(json) : slot->missing;
    if ((json && !json_is_integer(json)) || value < slot->low || value > slot->high)
        return false;
    if (slot->kind == SLOT_POWER && (value & (value - 1)))
        return false;
    if (slot->kind == SLOT_INDEX &&
        value >= (int64_t)json_array_size(json_object_get(decoder->root, slot->into)))
        return false;
    integer_store(slot, at, value);
    return true;
}

static bool decode_struct(struct decoder *decoder, const struct schema_slot *slot,
                          const json_t *json, char *at) {
    for (const struct schema_slot *member = slot->inner; member->key; member++) {
        if (!decode(decoder, member, json_object_get(json, member->key), at + member->offset)) {
            decoder->bad_key = decoder->bad_key ? decoder->bad_key : member->key;
            return false;
        }
    }
    return true;
}

static bool decode_list(struct decoder *decoder, const struct schema_slot *slot, const json_t *json,
                        void *at) {
    any_list list = {.count = json_array_size(json)};
    if (list.count)
        list.items = profile_alloc(decoder->profile, list.count, slot->inner->size);
    memcpy(at, &list, sizeof list);
    for (size_t i = 0; i < list.count; i++)
        if (!decode(decoder, slot->inner, json_array_get(json, i),
                    list.items + i * slot->inner->size))
            return false;
    return true;
}

static bool decode(struct decoder *decoder, const struct schema_slot *slot, const json_t *json,
                   void *at) {
    if (json_is_null(json))
        json = NULL;
    switch (slot->kind) {
    case SLOT_SHARE:
        *(double *)at = CLAMP(json_number_value(json), 0, 1);
        return !json || json_is_number(json);
    case SLOT_REAL:
        *(double *)at = json ? CLAMP(json_number_value(json), 0, (double)UINT64_MAX) : NAN;
        return !json || json_is_number(json);
    case SLOT_TEXT:
        *(const char **)at = profile_text(decoder->profile, json_string_value(json));
        return !json || json_is_string(json);
    case SLOT_LINES:
        *(const char **)at = profile_lines(decoder->profile, json_string_value(json));
        return !json || json_is_string(json);
    case SLOT_STRUCT:
        return (!json || json_is_object(json)) && decode_struct(decoder, slot, json, at);
    case SLOT_LIST:
        return (!json || json_is_array(json)) && decode_list(decoder, slot, json, at);
    default:
        return decode_integer(decoder, slot, json, at);
    }
}

static size_t member_count(const struct profile *profile, int32_t type) {
    return type == NONE ? 0 : profile->types.items[type].members.count;
}

static bool members_fit(const struct type *type) {
    LIST_EACH(member, type->members) {
        if (member->kind != MEMBER_VIRTUAL_BASE && member->offset + member->size > type->size)
            return false;
    }
    return true;
}

/* A proposal has every member of its type once. */
static bool placements_fit(const struct profile *profile, const struct advice *advice) {
    if (!advice->change.structs.count)
        return true;
    size_t members = member_count(profile, advice->change.type), placed = 0;
    g_autofree bool *seen = g_new0(bool, members + 1);
    LIST_EACH(proposed, advice->change.structs) {
        LIST_EACH(placement, proposed->placements) {
            if ((size_t)placement->member >= members || seen[placement->member] ||
                placement->offset > proposed->size)
                return false;
            seen[placement->member] = true;
            placed++;
        }
    }
    return advice->change.type != NONE && placed == members;
}

/* What the table cannot say, because it relates one value to another. NULL if all is well. */
static const char *find_bad_relation(const struct profile *profile) {
    LIST_EACH(type, profile->types) {
        if (!members_fit(type))
            return "members";
    }
    LIST_EACH(field, profile->fields) {
        if (field->member != NONE && (size_t)field->member >= member_count(profile, field->type))
            return "member";
    }
    LIST_EACH(advice, profile->advice) {
        if (!placements_fit(profile, advice))
            return "placements";
    }
    LIST_EACH(call, profile->calls) {
        if (call->caller >= call - profile->calls.items)
            return "caller";
    }
    return NULL;
}

static bool decode_profile(struct profile *profile, GBytes *bytes, GError **error) {
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    json_auto_t *root = json_loadb(text, size, 0, NULL);
    if (!json_is_object(root))
        return fail(error, "the stored profile is damaged");

    struct decoder decoder = {.profile = profile, .root = root};
    if (decode(&decoder, &profile_schema, root, profile))
        decoder.bad_key = find_bad_relation(profile);
    if (decoder.bad_key)
        return fail(error, "the stored profile is damaged or from a newer dodprof (bad \"%s\")",
                    decoder.bad_key);
    return true;
}

struct profile *profile_decode(GBytes *bytes, GError **error) {
    SCOPED(profile) profile = profile_new();
    return decode_profile(profile, bytes, error) ? g_steal_pointer(&profile) : NULL;
}
