/* Reads any bytes as a table. The first byte chooses the options. */
#include "table/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WATCHED_SERIES = 64 };

static void require(bool condition) {
    if (!condition) abort();
}

static table_options options_of(uint8_t choice) {
    static const char *const encodings[] = {NULL, NULL, "UTF-16", "windows-1252"};
    static const char *const headers[] = {NULL, NULL, "none", "2"};
    return (table_options){.by = choice & 1 ? "id" : NULL,
                           .date_order = choice & 2 ? "dmy" : NULL,
                           .encoding = encodings[(choice >> 2) & 3],
                           .header = headers[(choice >> 4) & 3]};
}

/* Holds the reader to what table.h promises of its rows. */
static void check_rows(table *t, size_t restarts_left) {
    const table_columns *columns = table_columns_of(t);
    const table_row *row = NULL;
    int64_t latest[WATCHED_SERIES] = {0};
    size_t series_seen = 0;
    hn_error error;
    while (table_next(t, &row, &error) == HN_OK && row) {
        if (row->restart) {
            require(restarts_left-- > 0);
            series_seen = 0;
        }
        require(row->series <= series_seen && !row->time_text == !columns->time);
        const bool first = row->series == series_seen;
        series_seen += first;
        if (row->series < WATCHED_SERIES) {
            require(first || row->time >= latest[row->series]);
            latest[row->series] = row->time;
        }
        for (size_t i = 0; i < columns->count; i++)
            require(row->texts ? strlen(row->texts[i]) < (size_t)TABLE_MAX_ROW_MIB << 20
                               : !isinf(row->numbers[i]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *file;
    if (size == 0) return 0;
    if (!file) file = tmpfile();
    require(file && dup2(fileno(file), STDIN_FILENO) == STDIN_FILENO);
    require(ftruncate(STDIN_FILENO, 0) == 0 && lseek(STDIN_FILENO, 0, SEEK_SET) == 0);
    require(pwrite(STDIN_FILENO, data + 1, size - 1, 0) == (ssize_t)size - 1);

    const table_options options = options_of(data[0]);
    const bool checked = data[0] & 64;
    table *t = NULL;
    hn_error error;
    if ((data[0] & 128 ? table_open_text : table_open)(&t, "-", &options, &error) != HN_OK)
        return 0;
    const table_columns *columns = table_columns_of(t);
    for (size_t i = 0, found = 0; i < columns->count; i++)
        require(table_find(t, columns->names[i], &found, &error) == HN_OK && found == i);
    if (!checked || table_check_order(t, &error) == HN_OK) check_rows(t, !checked);
    table_close(t);
    return 0;
}
