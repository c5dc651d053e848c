/* How each role looks with 256 colours, with 8, and with none. */
#pragma once
#include "report/page/page.h"

#include <curses.h>

/* Once ncurses has started. Returns whether colour is in use. */
bool palette_start(bool color);
attr_t palette_look(enum role role, bool highlighted);
