#include "tui/terminal.h"

#include "report/page/columns.h"
#include "tui/palette.h"

#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_MILLISECONDS = 50 };

/* A signal handler needs these, and there is only one terminal. */
static struct {
    FILE *input;
    SCREEN *screen;
    bool colored;
    struct termios modes;
    char reset[256];
    struct sigaction actions[NSIG];
    volatile sig_atomic_t interrupted;
} terminal;

/* endwin is not safe in a handler, so this sends what it would, prepared beforehand. */
void terminal_abandon(void) {
    /* A suspended job has handed the terminal back already, and would stop again if it wrote. */
    if (terminal.input && tcgetpgrp(STDOUT_FILENO) == getpgrp()) {
        G_GNUC_UNUSED ssize_t written =
            write(STDOUT_FILENO, terminal.reset, strlen(terminal.reset));
        tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
    }
}

static void on_fatal_signal(int number) {
    terminal_abandon();
    sigaction(number, &terminal.actions[number], NULL);
    raise(number);
}

static void on_interrupt(G_GNUC_UNUSED int number) {
    terminal.interrupted = true;
}

static bool ends_a_process(int number) {
    static const int others[] = {SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (number == others[i])
            return false;
    return true;
}

/* Before ncurses starts, which handles resizing and suspending, and leaves taken signals alone. */
static void take_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {.sa_handler = number == SIGINT ? on_interrupt : on_fatal_signal};
        sigaction(number, NULL, &terminal.actions[number]);
        if (ends_a_process(number) && terminal.actions[number].sa_handler != SIG_IGN)
            sigaction(number, &action, NULL);
    }
}

static void give_back(void) {
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &terminal.actions[number], NULL);
    fclose(g_steal_pointer(&terminal.input));
}

static void prepare_reset(void) {
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        const char *code = tigetstr(capabilities[i]);
        if (!code)
            continue;
        g_autofree char *without_delay =
            g_strndup(code, strstr(code, "$<") ? strcspn(code, "$") : strlen(code));
        g_strlcat(terminal.reset, without_delay, sizeof terminal.reset);
    }
}

bool terminal_is_ours(void) {
    int cause;
    if (tcgetpgrp(STDOUT_FILENO) != getpgrp() || setupterm(NULL, STDOUT_FILENO, &cause) != OK)
        return false;
    bool can_place_cursor = tigetstr("cup");
    del_curterm(cur_term);
    return can_place_cursor;
}

bool terminal_open(bool color, GError **error) {
    /* Keys come from the terminal itself, since stdin may have been a pipe for the target. */
    terminal.input = terminal_is_ours() ? fopen("/dev/tty", "re") : NULL;
    if (!terminal.input)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "this needs a terminal; run it in the foreground, with no redirection");
    tcgetattr(STDOUT_FILENO, &terminal.modes);
    terminal.reset[0] = '\0';
    take_signals();
    terminal.screen = newterm(NULL, stdout, terminal.input);
    if (!terminal.screen) {
        terminal_close();
        return fail_with(error, ERROR_UNAVAILABLE,
                         "the terminal type \"%s\" cannot be drawn on; set TERM, to xterm perhaps",
                         g_getenv("TERM") ?: "");
    }
    prepare_reset();
    terminal.colored = palette_start(color);
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_MILLISECONDS);
    curs_set(0);
    return true;
}

void terminal_close(void) {
    if (terminal.screen) {
        endwin();
        delscreen(g_steal_pointer(&terminal.screen));
    }
    give_back();
}

bool terminal_is_colored(void) {
    return terminal.colored;
}

int terminal_rows(void) {
    return LINES;
}

int terminal_columns(void) {
    return COLS;
}

void terminal_erase(void) {
    erase();
}

void terminal_paint(int row, int column, int width, const struct page_line *line,
                    bool highlighted) {
    int end = column + width;
    struct page_run run = {0};
    while (column < end && page_next_run(line, &run)) {
        g_autofree char *text = g_strndup(run.text, run.length);
        attrset(palette_look(run.role, highlighted));
        mvaddnstr(row, column, text, columns_prefix(text, end - column));
        column += columns_of(text);
    }
    attrset(palette_look(ROLE_PLAIN, highlighted));
    for (; highlighted && column < end; column++)
        mvaddch(row, column, ' ');
}

void terminal_show(void) {
    refresh();
}

void terminal_forget(void) {
    clearok(curscr, true);
}

static bool has_hung_up(void) {
    struct pollfd input = {.fd = fileno(terminal.input)};
    return poll(&input, 1, 0) > 0;
}

int terminal_read_key(int milliseconds) {
    timeout(milliseconds);
    wint_t key = 0;
    int kind = terminal.interrupted ? ERR : get_wch(&key);
    if (kind != ERR)
        return kind == KEY_CODE_YES ? SPECIAL((int)key) : (int)key;
    if (!terminal.interrupted && !has_hung_up())
        return KEY_NOTHING;
    terminal.interrupted = false;
    return KEY_INTERRUPT;
}
