/* Turns the cells of the current record into a row's values, or into an error at one cell. */
#ifndef HANNAN_CLI_TABLE_ROW_H
#define HANNAN_CLI_TABLE_ROW_H

#include "layout.h"

enum { TIME_TEXT_SIZE = 128 };

typedef struct {
    int64_t value;
    bool local; /* a date with no zone, whose clock may have been put back */
} row_time;

/* Every named column must have a cell, and no number may lie outside them. */
hn_status row_check_shape(const layout *l, const records *r, hn_error *error);

/* These may settle the layout's decimal mark, if the prefix had only whole numbers. */
hn_status row_numbers(layout *l, const records *r, double *numbers, hn_error *error);
hn_status row_read_time(layout *l, const records *r, row_time *time, char text[TIME_TEXT_SIZE],
                        hn_error *error);

/* True if the row is labelled as a spreadsheet's totals are. */
bool row_is_total(const layout *l, const records *r);

#endif
