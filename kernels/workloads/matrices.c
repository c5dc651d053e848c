/* Three ways to lose time going down the columns of a matrix that is stored by rows. */
#include "kernels/workloads/checksum.h"
#include "kernels/workloads/kernels.h"

#include <math.h>

enum { LINE_CELLS = 64 / sizeof(uint32_t) };

struct Matrix {
    size_t rows, columns, pitch;
    uint32_t *cells;
    uint32_t *results;
    size_t result_count;
};

static struct Matrix *matrix_new(struct arena *arena, struct Matrix shape) {
    struct Matrix *matrix = ARENA_ARRAY(arena, struct Matrix, 1);
    *matrix = shape;
    matrix->cells = ARENA_ARRAY(arena, uint32_t, shape.rows * shape.pitch);
    matrix->results = ARENA_ARRAY(arena, uint32_t, shape.result_count);
    for (size_t row = 0; row < shape.rows; row++)
        for (size_t column = 0; column < shape.columns; column++)
            matrix->cells[row * shape.pitch + column] = row * 7 + column * column;
    return matrix;
}

static uint64_t matrix_checksum(const void *data, size_t count) {
    const struct Matrix *matrix = data;
    uint64_t sum = count;
    for (size_t i = 0; i < matrix->result_count; i++)
        sum = checksum_add(sum, matrix->results[i]);
    return sum;
}

/* A square whose rows are an odd number of lines long, so that no set conflict blurs the story. */
static size_t square_count(size_t count) {
    size_t side = ((size_t)sqrt(count) / LINE_CELLS | 1) * LINE_CELLS;
    return side * side;
}

/* Column totals: every step down a column lands on a new line and, soon, a new page. */

static void *totals_create(struct arena *arena, size_t count) {
    size_t side = lround(sqrt(count));
    return matrix_new(arena, (struct Matrix){side, side, side, .result_count = side});
}

static void total_by_columns(void *data, G_GNUC_UNUSED struct kernel_pass pass) {
    const struct Matrix *matrix = data;
    for (size_t column = 0; column < matrix->columns; column++) {
        uint32_t total = 0;
        for (size_t row = 0; row < matrix->rows; row++)
            total += matrix->cells[row * matrix->pitch + column];
        matrix->results[column] += total;
    }
}

static void total_by_rows(void *data, G_GNUC_UNUSED struct kernel_pass pass) {
    const struct Matrix *matrix = data;
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t column = 0; column < matrix->columns; column++)
            matrix->results[column] += matrix->cells[row * matrix->pitch + column];
}

const struct kernel kernel_columns = {
    .name = "columns",
    .summary = "a matrix is walked by columns",
    .answer = {ADVICE_TRAVERSAL, "Matrix", "Matrix.cells[]"},
    .threads = 1,
    .element_size = sizeof(uint32_t),
    .default_bytes = 48 << 20,
    .round_count = square_count,
    .fast = "rows",
    .layouts = {{"columns", totals_create, total_by_columns, .checksum = matrix_checksum},
                {"rows", totals_create, total_by_rows, .checksum = matrix_checksum}},
};

/* The same walk over a few rows, whose lines would all fit in L1. With a pitch that is a power of
 * two they compete for one set. */

enum { FEW_ROWS = 64, LONG_ROW = 16384 };

static void *power_create(struct arena *arena, G_GNUC_UNUSED size_t count) {
    return matrix_new(arena,
                      (struct Matrix){FEW_ROWS, LONG_ROW, LONG_ROW, .result_count = LONG_ROW});
}

static void *padded_create(struct arena *arena, G_GNUC_UNUSED size_t count) {
    return matrix_new(arena, (struct Matrix){FEW_ROWS, LONG_ROW, LONG_ROW + LINE_CELLS,
                                             .result_count = LONG_ROW});
}

const struct kernel kernel_pitch = {
    .name = "pitch",
    .summary = "rows that lie a power of two apart",
    .answer = {ADVICE_STRIDE, "Matrix", "Matrix.cells[]"},
    .threads = 1,
    .element_size = sizeof(uint32_t),
    .default_bytes = sizeof(uint32_t) * FEW_ROWS * LONG_ROW,
    .fixed_size = true,
    .fast = "padded",
    .layouts = {{"power", power_create, total_by_columns, .checksum = matrix_checksum},
                {"padded", padded_create, total_by_columns, .checksum = matrix_checksum}},
};

/* A transpose goes by columns on one side whichever loop is inside. In a band of rows it finishes
 * with each line while that is in L1, and still writes runs long enough for a prefetcher to follow.
 */

enum { BAND_ROWS = 8 * LINE_CELLS };

static void *transpose_create(struct arena *arena, size_t count) {
    size_t side = lround(sqrt(count));
    return matrix_new(arena, (struct Matrix){side, side, side, .result_count = count});
}

static void transpose_plainly(void *data, G_GNUC_UNUSED struct kernel_pass pass) {
    const struct Matrix *matrix = data;
    size_t side = matrix->pitch;
    for (size_t column = 0; column < side; column++)
        for (size_t row = 0; row < side; row++)
            matrix->results[column * side + row] += matrix->cells[row * side + column];
}

static inline void transpose_band(const struct Matrix *matrix, size_t top, size_t rows) {
    size_t side = matrix->pitch;
    for (size_t column = 0; column < side; column++)
        for (size_t row = top; row < top + rows; row++)
            matrix->results[column * side + row] += matrix->cells[row * side + column];
}

static void transpose_in_tiles(void *data, G_GNUC_UNUSED struct kernel_pass pass) {
    const struct Matrix *matrix = data;
    size_t top = 0;
    for (; top + BAND_ROWS <= matrix->pitch; top += BAND_ROWS)
        transpose_band(matrix, top, BAND_ROWS);
    for (; top < matrix->pitch; top += LINE_CELLS)
        transpose_band(matrix, top, LINE_CELLS);
}

const struct kernel kernel_transpose = {
    .name = "transpose",
    .summary = "one matrix is walked by rows and another by columns",
    .answer = {ADVICE_TRAVERSAL, "Matrix", "Matrix.cells[] Matrix.results[]"},
    .threads = 1,
    .element_size = 2 * sizeof(uint32_t),
    .default_bytes = 96 << 20,
    .round_count = square_count,
    .fast = "tiled",
    .layouts = {{"plain", transpose_create, transpose_plainly, .checksum = matrix_checksum},
                {"tiled", transpose_create, transpose_in_tiles, .checksum = matrix_checksum}},
};
