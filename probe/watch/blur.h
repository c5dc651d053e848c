/* A program that looks its input up in a table spells that input in the addresses. This takes out
 * of a burst what could spell it, and would tell nothing about caches. */
#pragma once
#include "core/arch/instruction.h"
#include "core/recording/records.h"

void blur_burst(struct hit *hits, size_t count, const struct memory_operand *operand,
                uint32_t line_size);
