/* What is known of the standard libraries' containers, by their names. */
#pragma once
#include "analyzer/naming/reading.h"

enum storage storage_of(const struct data_type *record);
/* The elements of a container whose pointer has lost their type, as Rust's Vec has; else NULL. */
const struct data_type *storage_erased_element(const struct data_type *container);
bool storage_is_lock(const struct data_type *type);
bool storage_is_atomic(const struct data_type *type);
