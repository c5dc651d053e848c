/* Any bytes as a function of either architecture: decoded, followed through its values, and blamed
 * at every instruction. */
#include "core/code/blame.h"
#include "tests/support/machine_code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 || size > CODE_BYTES_MAX)
        return 0;
    const struct architecture *arch = architectures[*data & 1];
    SCOPED(binary) binary = binary_of(arch, data + 1, size - 1);
    struct range range;
    g_assert(binary && binary_function(binary, START, &range));
    struct blamer *blamer = blamer_new(binary, *data / 2 % LANDING_COUNT);
    struct registers registers = {.arch = arch, .tls_base = 1};
    for (size_t at = 0; at + 1 < size; at++) {
        g_free(arch->text(data + 1 + at, size - 1 - at, START + at));
        for (enum stop stop = STOP_TIMER; stop <= STOP_EXACT; stop++)
            blamer_fill(blamer, stop, 0, &registers, 0, &(struct sample){.raw_ip = START + at});
        blamer_earlier_store(blamer, START + at, 0, &registers, 0, &(bool){false});
    }
    blamer_free(blamer);
    return 0;
}
