#include "core/code/decoded.h"

#include "core/code/call_effects.h"

enum { INSTRUCTIONS_KEPT = 100000 };

struct decoder {
    struct binary *binary;
    GHashTable *functions, *effects;
    size_t instructions;
};

static void decoded_free(void *pointer) {
    struct decoded *decoded = pointer;
    values_free(decoded->values);
    function_free(decoded->function);
    g_free(decoded);
}

struct decoder *decoder_new(struct binary *binary) {
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->binary = binary;
    decoder->functions = g_hash_table_new_full(g_int64_hash, g_int64_equal, decoded_free, NULL);
    return decoder;
}

void decoder_free(struct decoder *decoder) {
    g_hash_table_unref(decoder->functions);
    g_clear_pointer(&decoder->effects, g_hash_table_unref);
    g_free(decoder);
}

static struct call_effect effect_of(void *context, const struct instruction *call) {
    struct decoder *decoder = context;
    return call->has_immediate
               ? call_effect_at(decoder->binary, &decoder->effects, (uint64_t)call->immediate)
               : (struct call_effect){false, binary_architecture(decoder->binary)->clobbered};
}

struct decoded *decoder_around(struct decoder *decoder, uint64_t address) {
    struct range range;
    if (!binary_function(decoder->binary, address, &range))
        return NULL;
    struct decoded *decoded = g_hash_table_lookup(decoder->functions, &range.start);
    if (!decoded) {
        if (decoder->instructions > INSTRUCTIONS_KEPT) {
            g_hash_table_remove_all(decoder->functions);
            decoder->instructions = 0;
        }
        decoded = g_new0(struct decoded, 1);
        decoded->start = range.start;
        decoded->function =
            function_decode(decoder->binary, &range, 1, &(struct call_oracle){effect_of, decoder});
        decoder->instructions += decoded->function ? decoded->function->instructions.count : 0;
        g_hash_table_add(decoder->functions, decoded);
    }
    return decoded->function ? decoded : NULL;
}

struct values *decoded_values(struct decoded *decoded) {
    if (!decoded->values)
        decoded->values = values_compute(decoded->function);
    return decoded->values;
}
