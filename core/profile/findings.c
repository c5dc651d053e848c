#include "core/profile/findings.h"

const char *neighbours_name(enum neighbours neighbours) {
    static const char *const names[] = {"unknown", "fields", "elements", "globals", "allocations"};
    return names[neighbours];
}
