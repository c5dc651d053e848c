/* What is known of the standard libraries' containers, by their names. */
#pragma once
#include "analyzer/naming/reading.h"

enum storage storage_of(const struct data_type *record);
/* The elements of a container whose pointer has lost their type, as Rust's Vec has; else NULL. */
const struct data_type *storage_erased_element(const struct data_type *container);
/* What a library's raw, aligned buffer is made to hold; NULL for any other type. */
const struct data_type *storage_raw_content(const struct data_type *type);
/* The user's key or value at an offset in one of a container's nodes, and where that begins. */
const struct data_type *storage_node_content(const struct data_type *container, int64_t offset,
                                             int64_t *start);
/* A SIMD type such as __m128i, or a struct that only wraps one. */
bool storage_is_simd(const struct data_type *type);
bool storage_is_lock(const struct data_type *type);
bool storage_is_shared_lock(const struct data_type *type);
/* Each also sees through a library's wrapper, such as an atomic or a smart pointer. */
bool storage_is_floating(const struct data_type *type);
bool storage_is_pointer(const struct data_type *type);
bool storage_is_atomic(const struct data_type *type);
