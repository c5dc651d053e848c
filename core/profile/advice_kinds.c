#include "core/profile/advice_kinds.h"

#define KIND(constant, name, effect, rule) {name, effect},
static const struct {
    const char *name;
    enum effect effect;
} kinds[] = {ADVICE_KINDS(KIND)};

const char *advice_kind_name(enum advice_kind kind) {
    return kinds[kind].name;
}

enum effect advice_kind_effect(enum advice_kind kind) {
    return kinds[kind].effect;
}
