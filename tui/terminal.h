/* Owns the terminal: ncurses, colours and signals. However the program ends, short of SIGKILL, the
 * terminal is left as it was found. */
#pragma once
#include "core/base/error.h"
#include "report/page/page.h"

/* Whether stdout is a terminal that can be drawn on, with this process in its foreground. */
bool terminal_is_ours(void);
bool terminal_open(bool color, GError **error);
void terminal_close(void);
/* Restores the terminal, if it is open, for a process about to die. Safe in a signal handler. */
void terminal_abandon(void);

/* Whether roles are told apart by colour. */
bool terminal_is_colored(void);
int terminal_rows(void);
int terminal_columns(void);

void terminal_erase(void);
/* Clipped to `width`. A highlighted line is filled out to it. */
void terminal_paint(int row, int column, int width, const struct page_line *line, bool highlighted);
void terminal_show(void);
/* Makes the next terminal_show send the whole screen. */
void terminal_forget(void);

/* A key is a Unicode character, one of these, or SPECIAL of an ncurses KEY_ code. */
enum { KEY_NOTHING = 0, KEY_INTERRUPT = 3, KEY_ESCAPE = 27, KEY_SPECIAL_BASE = 0x110000 };
#define SPECIAL(code) (KEY_SPECIAL_BASE + (code))

/* Waits that long at most. A terminal that has gone away reads as KEY_INTERRUPT. */
int terminal_read_key(int milliseconds);
