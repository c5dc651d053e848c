/* Prints a page as text, with or without a terminal's colours. */
#pragma once
#include "report/page/page.h"

#include <stdio.h>

void page_print(const struct page *page, bool color, FILE *out);
