#include "tui/keys.h"

#include "tui/terminal.h"

#include <curses.h>

#define CONTROL(letter) ((letter)&0x1f)

enum { MAX_KEYS = 9, HELP_INDENT = 20, KEY_DELETE = 127 };

static const struct binding {
    int keys[MAX_KEYS];
    const char *short_name;
    const char *names, *help; /* NULL if the one before it covers it */
    const char *group;        /* that starts here */
} bindings[REQUEST_COUNT] = {
    // clang-format off
    [REQUEST_UP] = {.keys = {'k', SPECIAL(KEY_UP)}, "k", "↑ ↓ k j", "one line", "Moving"},
    [REQUEST_DOWN] = {.keys = {'j', SPECIAL(KEY_DOWN)}},
    [REQUEST_PAGE_UP] = {.keys = {SPECIAL(KEY_PPAGE)}, NULL, "PgUp PgDn Space", "one page"},
    [REQUEST_PAGE_DOWN] = {.keys = {' ', SPECIAL(KEY_NPAGE)}},
    [REQUEST_HALF_UP] = {.keys = {CONTROL('U')}, NULL, "Ctrl-U Ctrl-D", "half a page"},
    [REQUEST_HALF_DOWN] = {.keys = {CONTROL('D')}},
    [REQUEST_FIRST] = {.keys = {'g', SPECIAL(KEY_HOME)}, NULL, "Home End g G", "the first or the last line"},
    [REQUEST_LAST] = {.keys = {'G', SPECIAL(KEY_END)}},
    [REQUEST_OPEN] = {.keys = {'\n', '\r', SPECIAL(KEY_ENTER)}, "Enter", "Enter", "open the chosen row"},
    [REQUEST_BACK] = {.keys = {'q', KEY_ESCAPE}, "q", "q Esc", "go back; from a tab, quit"},

    [REQUEST_TAB] = {.keys = {'1', '2', '3', '4', '5', '6', '7', '8', '9'}, NULL, "1 to 9", "that tab", "Views"},
    [REQUEST_NEXT_TAB] = {.keys = {'\t', SPECIAL(KEY_RIGHT)}, "Tab", "Tab Shift-Tab ← →", "the next or the previous tab"},
    [REQUEST_PREVIOUS_TAB] = {.keys = {SPECIAL(KEY_BTAB), SPECIAL(KEY_LEFT)}},
    [REQUEST_MAP] = {.keys = {'m'}, "m", "m", "the cache-line map of the chosen row's type"},
    [REQUEST_USAGE] = {.keys = {'l'}, "l", "l", "that type's field-by-loop table"},
    [REQUEST_ADVICE] = {.keys = {'a'}, "a", "a", "the advice for it"},
    [REQUEST_EDIT] = {.keys = {'e'}, "e", "e", "the what-if editor for it"},
    [REQUEST_PREDICT] = {.keys = {'p'}, "p", "p", "time the chosen advice on this machine; Esc cancels"},
    [REQUEST_CALLERS] = {.keys = {'c'}, "c", "c", "who reaches the chosen field, finding or function"},
    [REQUEST_CALLEES] = {.keys = {'C'}, "C", "C", "what the chosen function calls, down to the fields"},
    [REQUEST_SOURCE] = {.keys = {'s'}, "s", "s", "the source, with the cost and fields of each line"},

    [REQUEST_RANGE_START] = {.keys = {'['}, "[", "[ ]", "start a range at the chosen slice; end it, and show only that", "Time"},
    [REQUEST_RANGE_END] = {.keys = {']'}, "]"},
    [REQUEST_RANGE_PHASE] = {.keys = {'z'}, "z", "z", "show only the chosen slice's phase, or the chosen frame"},
    [REQUEST_WHOLE_RUN] = {.keys = {'x'}, "x", "x", "show all the time again"},

    [REQUEST_SEARCH] = {.keys = {'/', SPECIAL(KEY_F(3))}, "/", "/ F3", "search", "Finding"},
    [REQUEST_NEXT_MATCH] = {.keys = {'n'}, "n", "n N", "the next or the previous match"},
    [REQUEST_PREVIOUS_MATCH] = {.keys = {'N'}},
    [REQUEST_FILTER] = {.keys = {'\\', SPECIAL(KEY_F(4))}, "\\", "\\ F4", "show only the rows that match"},
    [REQUEST_SORT_NEXT] = {.keys = {'>', SPECIAL(KEY_F(6))}, "<>", "< > F6", "sort by another column"},
    [REQUEST_SORT_PREVIOUS] = {.keys = {'<'}},
    [REQUEST_INVERT] = {.keys = {'I'}, "I", "I", "invert the order"},

    [REQUEST_PAUSE] = {.keys = {'Z'}, "Z", "Z", "pause or resume a live view", "General"},
    [REQUEST_REDRAW] = {.keys = {CONTROL('L')}, NULL, "Ctrl-L", "redraw"},
    [REQUEST_HELP] = {.keys = {'?', 'h', SPECIAL(KEY_F(1))}, "?", "? h F1", "this help"},
    [REQUEST_QUIT] = {.keys = {'Q', KEY_INTERRUPT, SPECIAL(KEY_F(10))}, "Q", "Q F10 Ctrl-C", "quit"},

    [REQUEST_MOVE_UP] = {.keys = {'K', SPECIAL(KEY_SR)}, "K/J", "K J Shift-↑ ↓", "move the member up or down", "What-if editor"},
    [REQUEST_MOVE_DOWN] = {.keys = {'J', SPECIAL(KEY_SF)}},
    [REQUEST_COLD] = {.keys = {'c'}, "c", "c", "send it to a cold struct, or bring it back"},
    [REQUEST_PAD] = {.keys = {'p'}, "p", "p", "pad it to the start of a line; again, of a pair of lines"},
    [REQUEST_TAKE_ADVICE] = {.keys = {'a'}, "a", "a", "start from the advised layout"},
    [REQUEST_UNDO] = {.keys = {'u'}, "u", "u", "undo"},
    [REQUEST_RESET] = {.keys = {'r'}, "r", "r", "go back to the program's layout"},
    [REQUEST_WRITE] = {.keys = {'w'}, "w", "w", "write this layout to a new patch file"},
    // clang-format on
};

enum request request_of_key(int key, bool editing) {
    for (int request = (editing ? REQUEST_COUNT : REQUEST_MOVE_UP) - 1; key && request; request--)
        for (size_t i = 0; i < MAX_KEYS; i++)
            if (bindings[request].keys[i] == key)
                return request;
    return REQUEST_NONE;
}

const char *request_key_name(enum request request) {
    return bindings[request].short_name;
}

void keys_put_entry(struct page *page, const char *name, const char *meaning) {
    page_putf(page, ROLE_STRONG, "  %s ", name);
    page_flow(page, HELP_INDENT, ROLE_PLAIN, meaning);
    page_end(page);
}

void keys_describe(struct page *page) {
    for (const struct binding *binding = bindings; binding < bindings + REQUEST_COUNT; binding++) {
        if (binding->group)
            page_heading(page, binding->group, NULL);
        if (binding->help)
            keys_put_entry(page, binding->names, binding->help);
    }
}

bool key_is_enter(int key) {
    return request_of_key(key, false) == REQUEST_OPEN;
}

bool key_is_backspace(int key) {
    return key == SPECIAL(KEY_BACKSPACE) || key == KEY_DELETE || key == CONTROL('H');
}
