/* The input is a /tmp/perf-PID.map. */
#include "core/base/scoped.h"
#include "probe/live/perf_map.h"
#include "tests/fuzz/input.h"

#include <fcntl.h>

static void check(void *context, const struct record *record) {
    uint64_t *end = context;
    const struct jit_symbol *symbol = &record->jit_symbol;
    if (symbol->start < *end || symbol->end <= symbol->start || !*symbol->name ||
        strpbrk(symbol->name, "\033\r\n"))
        abort();
    *end = symbol->end;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t address = 1; address < UINT64_MAX / 3; address = 2 * address + address % 3)
        g_array_append_val(addresses, address);
    SCOPED_FD fd = open(input_as_file(data, size), O_RDONLY | O_CLOEXEC);
    uint64_t end = 0;
    perf_map_read(fd, 1, addresses, (struct record_sink){check, &end});
    return 0;
}
