/* The one table reader. It streams CSV as people save it (see docs/files.md), and hands out rows
 * of numbers, in time order within each series.
 *
 *     HN_TRY(table_open(&t, path, &options, error));
 *     if (!outputs_can_restart(&files)) HN_TRY(table_check_order(t, error));
 *     for (const table_row *row; (status = table_next(t, &row, error)) == HN_OK && row;) {
 *         if (row->restart) { forget every row so far; outputs_restart(&files, error); }
 *         use row->numbers;
 *     }
 *     table_close(t);
 */
#ifndef HANNAN_CLI_TABLE_H
#define HANNAN_CLI_TABLE_H

#include <hannan/field.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TABLE_MAX_COLUMNS = 2000000,
    TABLE_MAX_SERIES = 1000000,
    TABLE_MAX_ROW_MIB = 64,    /* one row's text */
    TABLE_MAX_SORT_MIB = 2048, /* rows held in memory, when a file is out of order */
};

/* What the user said about the file. NULL leaves the choice to the reader. */
typedef struct {
    const char *time;       /* the column of times */
    const char *by;         /* the column that names each row's series */
    const char *ignore;     /* columns to leave out, with commas between them */
    const char *encoding;   /* a name known to iconv; UTF-8 by default */
    const char *separator;  /* one character, or "tab" */
    const char *decimal;    /* "." or "," */
    const char *date_order; /* "dmy", "mdy" or "ymd" */
    const char *header;     /* the row that holds the names, or "none" */
    bool match_case;        /* series keys may differ in nothing but letter case */
    bool ignore_empty;      /* a column with no filled cell is not one of numbers */
} table_options;

const hn_field *table_option_fields(void);

/* The columns, by kind. Names are UTF-8, trimmed, and distinct in any letter case. */
typedef struct {
    const char *file;           /* the path, or "standard input" */
    size_t count;               /* columns of numbers, at least one */
    const char *const *names;   /* theirs, in file order; "1", "2", ... without a header */
    const char *time;           /* the time column's name, or NULL */
    const char *series;         /* the --by column's name, or NULL */
    size_t ignored_count;       /* columns of text, and those of --ignore... */
    const char *const *ignored; /* ...which a summary should name */
} table_columns;

/* Valid until the next call of table_next(), except `series_key`, which lasts until the close. */
typedef struct {
    /* The file proved to be out of order, and this is the first row of the sorted table. Forget
     * all rows before it. It happens at most once, and never after table_check_order(). */
    bool restart;
    size_t line;              /* in the file, from 1 */
    const double *numbers;    /* `count` of them: finite, or NaN for a missing value */
    const char *const *texts; /* instead of numbers, after table_open_text() */
    /* Never falls within a series, and is 0 without a time column. A date counts microseconds
     * since 1970 in UTC, as NumPy's datetime64[us] does, and is taken as UTC if it has no zone.
     * A plain number x >= 0 gives the bits of its double, and -x their negation. */
    int64_t time;
    const char *time_text;  /* as the file has it, or NULL */
    size_t series;          /* 0, 1, ... in order of first appearance; 0 without --by */
    const char *series_key; /* or NULL */
} table_row;

typedef struct table table;

/* Opens a file, or standard input for "-", and settles its form. A table with no rows is valid.
 * `path` must outlive the table. */
hn_status table_open(table **t, const char *path, const table_options *options, hn_error *error);

/* The same for a table of text, such as a graph's edges: every named column is among `names`,
 * and rows come in file order, with `texts`. Of the options, only the encoding applies. */
hn_status table_open_text(table **t, const char *path, const table_options *options,
                          hn_error *error);

void table_close(table *t);

const table_columns *table_columns_of(const table *t);

/* Finds `name` among `names`, in any letter case. The error says what the table has instead. */
hn_status table_find(const table *t, const char *name, size_t *column, hn_error *error);

/* For a column that is known to hold numbers: fails if a typo in a short table made it text. */
hn_status table_refuse_text(const table *t, const char *name, hn_error *error);

/* Call this before the first row, with what it left in `kept` for the table before, or 0. Ambiguous
 * dates are then read as those were. Another order is refused, unless both tables showed theirs. */
hn_status table_keep_date_order(table *t, uint64_t *kept, hn_error *error);

/* Call this before the first row if rows cannot be taken back, as on standard output. It costs a
 * regular file one more pass, and does nothing to a pipe, where disorder is an error. */
hn_status table_check_order(table *t, hn_error *error);

/* Gives the next row, or NULL after the last. After an error, only close the table. */
hn_status table_next(table *t, const table_row **row, hn_error *error);

/* Names the file, `line` and one of `names` (or no column, for HN_NOWHERE) in the message, in place
 * of any index that the library gave: "costs.csv, row 7, column north: ...". Returns its status. */
hn_status table_blame(const table *t, size_t line, size_t column, hn_error *error);

/* The share of this pass that is done, from 0 to 1, or NaN for a pipe. */
double table_progress(const table *t);

#endif
