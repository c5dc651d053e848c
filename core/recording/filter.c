#include "core/recording/filter.h"

#include "core/base/list.h"

static bool is_listed(GArray *list, uint32_t id) {
    if (!list)
        return true;
    ARRAY_EACH(uint32_t, listed, list)
        if (*listed == id)
            return true;
    return false;
}

bool filter_passes_thread(const struct sample_filter *filter, uint32_t pid, uint32_t tid) {
    return !filter || (is_listed(filter->pids, pid) && is_listed(filter->tids, tid));
}

bool filter_passes(const struct sample_filter *filter, uint64_t time, uint32_t pid, uint32_t tid) {
    return filter_passes_thread(filter, pid, tid) &&
           (!filter || (time >= filter->from && (!filter->to || time < filter->to)));
}
