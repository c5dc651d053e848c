/* Small builders for the JSON's values. Each gives NULL for one that is unknown. */
#pragma once
#include "core/profile/profile.h"

#include <jansson.h>
#include <math.h>

/* A key and its value, which the object takes over. A NULL value is written as null. */
struct pair {
    const char *key;
    json_t *value;
};

static inline json_t *object_of(const struct pair *pairs) {
    json_t *object = json_object();
    for (; pairs->key; pairs++)
        json_object_set_new(object, pairs->key, pairs->value ? pairs->value : json_null());
    return object;
}

#define OBJECT(...) object_of((const struct pair[]){__VA_ARGS__, {0}})

/* An array of `value` for each `item` of a LIST. */
#define ARRAY(item, list, value)                                                                   \
    ({                                                                                             \
        json_t *item##_array = json_array();                                                       \
        LIST_EACH(item, list) {                                                                    \
            json_array_append_new(item##_array, value);                                            \
        }                                                                                          \
        item##_array;                                                                              \
    })

static inline json_t *text(const char *value) {
    return value && *value ? json_string(value) : NULL;
}

/* For a count or an index, both of which are negative when there is none. */
static inline json_t *known(int64_t value) {
    return value < 0 ? NULL : json_integer(value);
}

static inline json_t *nonzero(int64_t value) {
    return value ? json_integer(value) : NULL;
}

static inline json_t *rounded(double value) {
    return value < (double)INT64_MAX ? json_integer(llround(value)) : NULL;
}

static inline json_t *source_json(struct source_line source) {
    if (!*source.file)
        return NULL;
    return OBJECT({"file", text(source.file)}, {"line", nonzero(source.line)});
}

static inline json_t *field_name(const struct profile *profile, int32_t field) {
    return field == NONE ? NULL : json_string(profile->fields.items[field].name);
}
