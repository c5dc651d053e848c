#include "probe/import/import.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    SCOPED(recording) recording = perf_import(input_as_file(data, size), NULL, false, &error);
    g_assert(!recording != !error);
    return 0;
}
