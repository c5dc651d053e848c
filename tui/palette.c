#include "tui/palette.h"

enum { DEFAULT = -1, RICH_COLORS = 256, CURSOR_BACKGROUND = 237, CURSOR_TEXT = 255 };

struct look {
    short foreground, background;
    attr_t attributes;
};

/* Text colours are mid-tones, which can be read on a dark and on a light background. */
static const struct {
    struct look rich, basic;
    attr_t plain;
} looks[ROLE_COUNT] = {
    // clang-format off
    [ROLE_PLAIN]   = {{DEFAULT, DEFAULT, 0},      {DEFAULT, DEFAULT, 0},          0},
    [ROLE_DIM]     = {{244, DEFAULT, 0},          {DEFAULT, DEFAULT, A_DIM},      A_DIM},
    [ROLE_STRONG]  = {{DEFAULT, DEFAULT, A_BOLD}, {DEFAULT, DEFAULT, A_BOLD},     A_BOLD},
    [ROLE_HEADING] = {{38, DEFAULT, A_BOLD},      {COLOR_CYAN, DEFAULT, A_BOLD},  A_BOLD},
    [ROLE_CODE]    = {{DEFAULT, DEFAULT, 0},      {DEFAULT, DEFAULT, 0},          0},
    [ROLE_GOOD]    = {{71, DEFAULT, A_BOLD},      {COLOR_GREEN, DEFAULT, A_BOLD}, A_BOLD},
    [ROLE_BAD]     = {{203, DEFAULT, A_BOLD},     {COLOR_RED, DEFAULT, A_BOLD},   A_BOLD},
    [ROLE_HOT]     = {{203, DEFAULT, 0},          {COLOR_RED, DEFAULT, 0},        0},
    [ROLE_WARM]    = {{172, DEFAULT, 0},          {COLOR_YELLOW, DEFAULT, 0},     0},
    [ROLE_COLD]    = {{67, DEFAULT, 0},           {COLOR_CYAN, DEFAULT, 0},       0},
    [ROLE_BLOCK_HOT]        = {{231, 160, A_BOLD}, {COLOR_WHITE, COLOR_RED, A_BOLD},  A_BOLD},
    [ROLE_BLOCK_HOT_SHADE]  = {{231, 124, A_BOLD}, {COLOR_YELLOW, COLOR_RED, A_BOLD},  A_BOLD},
    [ROLE_BLOCK_WARM]       = {{16, 179, 0},       {COLOR_BLACK, COLOR_YELLOW, 0},    0},
    [ROLE_BLOCK_WARM_SHADE] = {{16, 137, 0},       {COLOR_BLUE, COLOR_YELLOW, 0},    0},
    [ROLE_BLOCK_COLD]       = {{252, 238, 0},      {COLOR_WHITE, COLOR_BLUE, 0},      A_DIM},
    [ROLE_BLOCK_COLD_SHADE] = {{252, 240, 0},      {COLOR_CYAN, COLOR_BLUE, 0},       A_DIM},
    [ROLE_BLOCK_CHOSEN]     = {{16, 81, A_BOLD} ,  {COLOR_BLACK, COLOR_CYAN, 0},      A_REVERSE},
    [ROLE_BAR]         = {{250, 236, 0},      {COLOR_WHITE, COLOR_BLUE, 0},       A_REVERSE},
    [ROLE_BAR_KEY]     = {{81, 236, A_BOLD},  {COLOR_YELLOW, COLOR_BLUE, A_BOLD}, A_REVERSE | A_BOLD},
    [ROLE_BAR_CURRENT] = {{16, 81, A_BOLD},   {COLOR_BLACK, COLOR_CYAN, 0},       A_BOLD},
    // clang-format on
};

static attr_t normal[ROLE_COUNT], highlight[ROLE_COUNT];

static attr_t define_pair(short number, struct look look) {
    init_pair(number, look.foreground, look.background);
    return COLOR_PAIR(number) | look.attributes;
}

bool palette_start(bool color) {
    color = color && has_colors() && start_color() == OK && use_default_colors() == OK;
    bool rich = color && COLORS >= RICH_COLORS;
    for (int role = 0; role < ROLE_COUNT; role++) {
        struct look look = rich ? looks[role].rich : looks[role].basic;
        normal[role] = color ? define_pair(1 + role, look) : looks[role].plain;
        look.background = CURSOR_BACKGROUND;
        look.foreground = look.foreground == DEFAULT ? CURSOR_TEXT : look.foreground;
        highlight[role] = rich ? define_pair(1 + ROLE_COUNT + role, look) : A_REVERSE;
    }
    return color;
}

attr_t palette_look(enum role role, bool highlighted) {
    return highlighted ? highlight[role] : normal[role];
}
