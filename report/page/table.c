#include "report/page/table.h"

#include "core/base/list.h"
#include "core/base/text.h"
#include "report/page/columns.h"
#include "report/page/figures.h"

#include <stdlib.h>

enum { GAP = 2, MARGIN = 2, BAR_COLUMNS = 10, MIN_NAME_COLUMNS = 22, MAX_NAME_COLUMNS = 100 };

struct fitted_column {
    struct column column;
    int text_width; /* of its widest text */
    bool known;
    int width; /* 0 if it is left out */
};

struct row {
    struct place place;
    uint32_t number; /* in the order of adding */
};

struct table {
    LIST(struct fitted_column) columns;
    GArray *added, *rows; /* struct row: all of them, and those that the filter keeps */
    GArray *values;
    GStringChunk *texts;
    struct sorting sorting;
};

struct table *table_new(const struct column *columns, size_t count) {
    struct table *table = g_new(struct table, 1);
    *table = (struct table){
        .columns = {g_new0(struct fitted_column, count), count},
        .added = g_array_new(false, false, sizeof(struct row)),
        .rows = g_array_new(false, false, sizeof(struct row)),
        .values = g_array_new(false, false, sizeof(struct value)),
        .texts = g_string_chunk_new(1024),
        .sorting = {NONE, false},
    };
    for (size_t i = 0; i < count; i++)
        table->columns.items[i].column = columns[i];
    return table;
}

void table_free(struct table *table) {
    g_free(table->columns.items);
    g_array_unref(table->added);
    g_array_unref(table->rows);
    g_array_unref(table->values);
    g_string_chunk_free(table->texts);
    g_free(table);
}

static bool is_text(enum format format) {
    return format <= FORMAT_SOURCE;
}

static bool is_known(enum format format, const struct value *value) {
    return is_text(format) ? value->text && *value->text : !isnan(value->number);
}

void table_add(struct table *table, struct place place, const struct value *values) {
    struct row row = {place, table->added->len};
    g_array_append_val(table->added, row);
    g_array_append_val(table->rows, row);
    g_array_append_vals(table->values, values, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        struct fitted_column *fitted = &table->columns.items[i];
        enum format format = fitted->column.format;
        if (!is_known(format, &values[i]))
            continue;
        fitted->known = true;
        if (format == FORMAT_INTEGER)
            fitted->text_width =
                MAX(fitted->text_width, (int)strlen(figure_exact(values[i].number).text));
        /* No text is wider than it is long, and strlen is the faster by far. */
        if (!is_text(format) ||
            (format != FORMAT_SOURCE && (int)strlen(values[i].text) <= fitted->text_width))
            continue;
        int width = format == FORMAT_SOURCE ? figure_source_width(values[i].text, values[i].number)
                                            : columns_of(values[i].text);
        fitted->text_width = MAX(fitted->text_width, MIN(width, MAX_NAME_COLUMNS));
    }
}

const char *table_text(struct table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(table->texts, text);
}

size_t table_rows(const struct table *table) {
    return table->rows->len;
}

struct place table_place(const struct table *table, size_t row) {
    return g_array_index(table->rows, struct row, row).place;
}

static const struct value *values_of(const struct table *table, const struct row *row) {
    return &g_array_index(table->values, struct value, row->number * table->columns.count);
}

/* As strcasestr, which takes several times as long on short texts. */
static bool contains(const char *text, const char *needle) {
    const char initials[] = {g_ascii_tolower(*needle), g_ascii_toupper(*needle), '\0'};
    size_t length = strlen(needle);
    for (; (text = strpbrk(text, initials)); text++)
        if (strncasecmp(text, needle, length) == 0)
            return true;
    return false;
}

static bool row_matches(const struct table *table, const struct row *row, const char *needle) {
    const struct value *values = values_of(table, row);
    for (size_t i = 0; i < table->columns.count; i++)
        if (values[i].text && contains(values[i].text, needle))
            return true;
    return false;
}

bool table_matches(const struct table *table, size_t row, const char *needle) {
    return row_matches(table, &g_array_index(table->rows, struct row, row), needle);
}

/* A row with the value that it is sorted by, side by side for speed. */
struct keyed_row {
    const char *text; /* NULL unless it is sorted by its text */
    double number;
    bool known;
    struct row row;
};

static int compare_rows(const void *first, const void *second, void *inverted) {
    const struct keyed_row *a = first, *b = second;
    if (a->known != b->known)
        return b->known - a->known;
    int order = a->text ? strcasecmp(a->text, b->text) ?: COMPARE(a->number, b->number)
                        : COMPARE(b->number, a->number);
    return (*(bool *)inverted ? -order : order) ?: COMPARE(a->row.number, b->row.number);
}

static struct keyed_row with_key(const struct table *table, struct row row) {
    int column = table->sorting.column;
    if (column == NONE)
        return (struct keyed_row){NULL, -(float)row.number, true, row};
    enum format format = table->columns.items[column].column.format;
    const struct value *value = &values_of(table, &row)[column];
    bool known = is_known(format, value);
    return (struct keyed_row){known && is_text(format) ? value->text : NULL, value->number, known,
                              row};
}

static void sort_rows(struct table *table) {
    struct row *rows = (struct row *)(void *)table->added->data;
    size_t count = table->added->len;
    g_autofree struct keyed_row *keyed = g_new(struct keyed_row, count + 1);
    for (size_t i = 0; i < count; i++)
        keyed[i] = with_key(table, rows[i]);
    qsort_r(keyed, count, sizeof *keyed, compare_rows, &table->sorting.inverted);
    for (size_t i = 0; i < count; i++)
        rows[i] = keyed[i].row;
}

/* By row number, which is the order in which the values and most of their texts lie in memory. */
static bool *find_matches(const struct table *table, const char *needle) {
    bool *matches = g_new(bool, table->added->len + 1);
    for (uint32_t number = 0; number < table->added->len; number++)
        matches[number] = row_matches(table, &(struct row){.number = number}, needle);
    return matches;
}

void table_arrange(struct table *table, const char *filter, struct sorting sorting) {
    struct sorting before = table->sorting;
    table->sorting = sorting;
    if (sorting.column != before.column || sorting.inverted != before.inverted)
        sort_rows(table);
    g_autofree bool *matches = *filter ? find_matches(table, filter) : NULL;
    g_array_set_size(table->rows, 0);
    ARRAY_EACH(struct row, row, table->added) {
        if (!matches || matches[row->number])
            g_array_append_val(table->rows, *row);
    }
}

int table_next_sort_column(const struct table *table, int direction) {
    int stops = table->columns.count + 1, column = table->sorting.column;
    do
        column = (column + 1 + direction + stops) % stops - 1;
    while (column != NONE && (!table->columns.items[column].width ||
                              table->columns.items[column].column.format == FORMAT_BAR));
    return column;
}

static int full_width(const struct fitted_column *fitted) {
    static const int widths[] = {[FORMAT_SHARE] = 5, [FORMAT_BAR] = BAR_COLUMNS, [FORMAT_BYTES] = 7,
                                 [FORMAT_COUNT] = 5, [FORMAT_INTEGER] = 5,       [FORMAT_GAIN] = 5};
    int width = MAX(widths[fitted->column.format], fitted->text_width);
    return MAX(width, columns_of(fitted->column.title));
}

static int taken_width(const struct table *table) {
    int width = MARGIN - GAP;
    LIST_EACH(fitted, table->columns) {
        width += fitted->width ? fitted->width + GAP : 0;
    }
    return width;
}

/* Gives spare columns to the texts that are cut, one at a time so that they share them. */
static void widen_texts(struct table *table, int spare) {
    for (int before = 0; spare > 0 && spare != before;) {
        before = spare;
        LIST_EACH(fitted, table->columns) {
            bool grows = spare > 0 && fitted->width && fitted->width < full_width(fitted);
            fitted->width += grows;
            spare -= grows;
        }
    }
}

static void drop_column(struct table *table, size_t column) {
    table->columns.items[column].width = 0;
    if (column && table->columns.items[column - 1].column.need == NEED_WITH_NEXT)
        drop_column(table, column - 1);
}

int table_fit(struct table *table, int width) {
    LIST_EACH(fitted, table->columns) {
        bool shrinks = is_text(fitted->column.format) && fitted->column.format != FORMAT_WORD;
        int least = shrinks ? MIN(full_width(fitted), MIN_NAME_COLUMNS) : full_width(fitted);
        fitted->width = fitted->known ? least : 0;
    }
    for (enum need need = NEED_LOW; need > NEED_ALWAYS; need--)
        for (size_t i = table->columns.count; i-- && taken_width(table) > width;)
            if (table->columns.items[i].column.need == need)
                drop_column(table, i);
    widen_texts(table, width - taken_width(table));
    return taken_width(table);
}

void table_put_titles(const struct table *table, struct page *page) {
    int start = MARGIN;
    LIST_EACH(fitted, table->columns) {
        if (!fitted->width)
            continue;
        const char *title = fitted->column.title;
        bool sorted = fitted - table->columns.items == table->sorting.column;
        int before = is_text(fitted->column.format) ? 0 : fitted->width - columns_of(title);
        page_tab(page, start + before - sorted);
        if (sorted)
            page_put(page, ROLE_HEADING, table->sorting.inverted ? "▴" : "▾");
        page_name(page, sorted ? ROLE_HEADING : ROLE_DIM, title, fitted->width);
        start += fitted->width + GAP;
    }
    page_end(page);
}

static struct short_text number_text(enum format format, double number) {
    switch (format) {
    case FORMAT_SHARE:
        return figure_share(number);
    case FORMAT_BYTES:
        return text_bytes(number);
    case FORMAT_GAIN:
        return figure_gain(number);
    case FORMAT_INTEGER:
        return figure_exact(number);
    default:
        return text_count(number);
    }
}

static void put_value(struct page *page, enum format format, int width, const struct value *value) {
    if (format == FORMAT_BAR) {
        figure_put_bar(page, value->role, value->number, width);
    } else if (format == FORMAT_SOURCE) {
        figure_put_source(page, value->role, value->text, value->number, width);
    } else if (format == FORMAT_PROSE) {
        page_cut(page, value->role, value->text, width);
    } else if (is_text(format)) {
        page_name(page, value->role, value->text, width);
    } else {
        struct short_text number = number_text(format, value->number);
        page_tab(page, page_column(page) + width - columns_of(number.text));
        page_put(page, value->number == 0 ? ROLE_DIM : value->role, number.text);
    }
}

void table_put_row(const struct table *table, struct page *page, size_t row) {
    const struct value *value = values_of(table, &g_array_index(table->rows, struct row, row));
    int start = MARGIN;
    LIST_EACH(fitted, table->columns) {
        if (fitted->width && is_known(fitted->column.format, value)) {
            page_tab(page, start);
            put_value(page, fitted->column.format, fitted->width, value);
        }
        start += fitted->width ? fitted->width + GAP : 0;
        value++;
    }
    page_end(page);
}

void table_put(struct table *table, struct page *page) {
    table_fit(table, page->style.width);
    table_put_titles(table, page);
    for (size_t row = 0; row < table->rows->len; row++)
        table_put_row(table, page, row);
}
