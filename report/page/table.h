/* Rows of values under titles, which can be sorted, searched and fitted to a width. Only the rows
 * that are shown are formatted. A column that has no known value is left out. */
#pragma once
#include "report/page/page.h"
#include "report/page/place.h"

#include <math.h>

enum format {
    FORMAT_NAME,   /* text; shortened in the middle */
    FORMAT_PROSE,  /* text; cut at the end */
    FORMAT_WORD,   /* text; never cut */
    FORMAT_SOURCE, /* text is a path and the number its line */
    FORMAT_SHARE,
    FORMAT_BAR, /* a share, drawn */
    FORMAT_BYTES,
    FORMAT_COUNT,
    FORMAT_INTEGER, /* every digit */
    FORMAT_GAIN,
};

/* When the width runs short, columns go from the least needed, and from the right. */
enum need { NEED_ALWAYS, NEED_HIGH, NEED_MEDIUM, NEED_LOW, NEED_WITH_NEXT };

struct column {
    const char *title;
    enum format format;
    enum need need;
};

/* Unknown if the text is NULL or empty, or the number NAN, whichever the format reads. */
struct value {
    const char *text;
    double number;
    enum role role;
};

#define TEXT(string, role) ((struct value){string, NAN, role})
#define NUMBER(amount, role) ((struct value){NULL, amount, role})
#define SOURCE(source) ((struct value){(source).file, (source).line, ROLE_DIM})
#define UNKNOWN ((struct value){NULL, NAN, ROLE_PLAIN})

struct table;

/* The columns are copied; titles and the values' texts are borrowed. */
struct table *table_new(const struct column *columns, size_t count);
#define TABLE_NEW(columns) table_new(columns, G_N_ELEMENTS(columns))
void table_free(struct table *table);
DEFINE_SCOPED(table, table_free)

void table_add(struct table *table, struct place place, const struct value *values);
#define TABLE_ADD(table, place, ...) table_add(table, place, (const struct value[]){__VA_ARGS__})
/* A text that lives as long as the table. */
const char *table_text(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Rows are numbered in their sorted order. */
size_t table_rows(const struct table *table);
struct place table_place(const struct table *table, size_t row);
/* Whether one of the row's texts contains the needle, whatever its case. */
bool table_matches(const struct table *table, size_t row, const char *needle);

/* Numbers sort from the highest and texts from the lowest; unknown values always come last. */
struct sorting {
    int column; /* -1 for the order in which the rows were added */
    bool inverted;
};
/* Sorts the rows, and keeps those that match the filter, which may be "". */
void table_arrange(struct table *table, const char *filter, struct sorting sorting);
/* The next column to sort by, in direction 1 or -1, among those that were last fitted. */
int table_next_sort_column(const struct table *table, int direction);

/* Chooses the columns and their widths, and returns the width that they take. */
int table_fit(struct table *table, int width);
/* Each of these writes whole lines, as last fitted. */
void table_put_titles(const struct table *table, struct page *page);
void table_put_row(const struct table *table, struct page *page, size_t row);
/* Fits the table to the page, and writes its titles and all its rows. */
void table_put(struct table *table, struct page *page);
