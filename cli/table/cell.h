/* What the text of one cell means: a number, a missing value or a name. */
#ifndef HANNAN_CLI_TABLE_CELL_H
#define HANNAN_CLI_TABLE_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

/* Part of a row's text, with no NUL after it. */
typedef struct {
    const char *text;
    size_t size;
} cell;

cell cell_of(const char *text);

/* Without blanks, no-break spaces or byte-order marks at either end. */
cell cell_trim(cell c);

/* Compares with ASCII `word`, in any letter case. */
static inline bool cell_is(cell c, const char *word) {
    return c.size == strlen(word) && strncasecmp(c.text, word, c.size) == 0;
}

/* Empty, NA, null and the like. */
bool cell_is_missing(cell c);

/* Reads a finite number whose decimal mark is `mark`, with or without thousands separators. */
bool cell_number(cell c, char mark, double *value);

/* A number under either mark. */
bool cell_is_number(cell c);

/* Not a number, but a sign that the column holds them: $12, 5% or #DIV/0!. */
bool cell_is_spoilt_number(cell c);

size_t cell_count_digits(cell c);
bool cell_has_any(cell c, const char *characters);

/* The start of a cell, for a message: use cell_show(c).text within one expression. */
typedef struct {
    char text[64];
} cell_excerpt;
cell_excerpt cell_show(cell c);

/* A new string that is equal for names that differ only in letter case or in spaces for an
 * underscore, or NULL without memory. Letters beyond ASCII need the UTF-8 locale that main() sets.
 */
char *cell_fold(cell c);

#endif
