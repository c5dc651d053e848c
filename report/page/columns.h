/* Measures printable UTF-8 in terminal columns, and makes it fit. The caller frees each result. */
#pragma once
#include <stddef.h>

int columns_of(const char *text);
/* The bytes of the longest start of the text that fits. */
size_t columns_prefix(const char *text, int width);

/* Drops template arguments, innermost first, and then the middle: both ends tell names apart. */
char *columns_shorten(const char *name, int width);

/* Drawing characters become their likes, and other characters \uXXXX, as C spells them. */
char *columns_ascii(const char *text);
