#pragma once
#include "core/arch/architecture.h"

/* In DWARF's numbering. An instruction's 31 is the stack pointer or the zero register. */
enum { X0, X16 = 16, X17, X19 = 19, X29 = 29, X30, SP, V0 = GENERAL_REGISTERS };
