#pragma once
#include "rewrite/files/tokens.h"

/* Rust source as tokens; "::" and "->" are one each. Any bytes are accepted. */
struct tokens *rust_tokens(GBytes *text);
