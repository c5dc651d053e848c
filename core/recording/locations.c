#include "core/recording/locations.h"

static uint64_t space_of(const struct mapping *mapping) {
    return 1ULL << 32 | mapping->module;
}

struct location location_of(struct address_spaces *data, uint32_t pid, uint64_t time,
                            uint64_t address) {
    const struct mapping *mapping =
        data ? address_space_find(address_spaces_at(data, pid, time), address) : NULL;
    if (!mapping || !mapping->module)
        return (struct location){pid, address};
    return (struct location){space_of(mapping), address - mapping->start + mapping->file_offset};
}

uint64_t location_address(struct address_spaces *data, uint32_t pid, struct location location) {
    if (!location_is_shared(location))
        return location.space == pid ? location.offset : 0;
    size_t count;
    const struct mapping *all =
        address_space_mappings(address_spaces_at(data, pid, UINT64_MAX), &count);
    for (size_t i = 0; i < count; i++)
        if (space_of(&all[i]) == location.space &&
            location.offset - all[i].file_offset < all[i].end - all[i].start)
            return all[i].start + location.offset - all[i].file_offset;
    return 0;
}

bool overlaps_shared_memory(struct address_spaces *data, const struct mapping *mapping) {
    const struct address_space *space = address_spaces_at(data, mapping->pid, UINT64_MAX);
    const struct mapping *old = address_space_below(space, mapping->end - 1);
    while (old && !old->module && old->start > mapping->start)
        old = address_space_below(space, old->start - 1);
    return old && old->module && old->end > mapping->start;
}
