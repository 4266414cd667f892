#include "layout.h"

#include "date.h"
#include "tally.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

static int compare_names(const void *a, const void *b) {
    return strcmp(((const name_entry *)a)->folded, ((const name_entry *)b)->folded);
}

static hn_status index_names(layout *l, hn_error *error) {
    for (size_t i = 0; i < l->header.width; i++) {
        l->by_name[i] = (name_entry){cell_fold(cell_of(l->header.names[i])), i};
        if (!l->by_name[i].folded) return HN_OUT_OF_MEMORY(error);
    }
    qsort(l->by_name, l->header.width, sizeof *l->by_name, compare_names);
    return HN_OK;
}

static hn_status fail_to_find(const layout *l, cell name, hn_error *error) {
    char list[256] = "";
    for (size_t i = 0, used = 0; i < l->header.width; i++, used = strlen(list)) {
        const char *next = l->header.names[i];
        const bool full = used + sizeof(cell_excerpt) + sizeof ", , ..." > sizeof list;
        if (!*next) continue;
        snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "",
                 full ? "..." : cell_show(cell_of(next)).text);
        if (full) break;
    }
    return HN_FAIL(error, HN_BAD_VALUE, "%s: no column is named \"%s\"; the columns are %s",
                   l->columns.file, cell_show(name).text, list);
}

hn_status layout_find(const layout *l, cell name, size_t *column, hn_error *error) {
    const name_entry key = {cell_fold(cell_trim(name)), 0};
    if (!key.folded) return HN_OUT_OF_MEMORY(error);
    const name_entry *found = bsearch(&key, l->by_name, l->header.width, sizeof key, compare_names);
    free(key.folded);
    if (!found || !*found->folded) return fail_to_find(l, name, error);
    *column = found->column;
    return HN_OK;
}

static hn_status refuse_twins(const layout *l, const records *r, hn_error *error) {
    for (size_t i = 1; i < l->header.width; i++) {
        const name_entry *a = &l->by_name[i - 1];
        const name_entry *b = &l->by_name[i];
        if (!*a->folded || compare_names(a, b) != 0) continue;
        if (l->kinds[a->column] == COLUMN_IGNORED && l->kinds[b->column] == COLUMN_IGNORED)
            continue;
        return HN_FAIL(error, HN_BAD_VALUE,
                       "%s, row %zu: two columns are named \"%s\"; rename one, or if the names "
                       "are in another row, pass --header ROW",
                       r->file, l->header.line,
                       cell_show(cell_of(l->header.names[a->column])).text);
    }
    return HN_OK;
}

/* ---- Kinds ---- */

static bool is_named(const layout *l, size_t column, const char *const *names) {
    for (; *names; names++)
        if (cell_is(cell_of(l->header.names[column]), *names)) return true;
    return false;
}

static bool is_free(const layout *l, size_t column) { return l->kinds[column] == COLUMN_KEPT; }

static hn_status claim(layout *l, cell name, column_kind kind, size_t *column, hn_error *error) {
    HN_TRY(layout_find(l, name, column, error));
    if (!is_free(l, *column) && l->kinds[*column] != kind)
        return HN_FAIL(error, HN_BAD_OPTION, "the column \"%s\" is named by two options",
                       cell_show(name).text);
    l->kinds[*column] = kind;
    return HN_OK;
}

static hn_status claim_named(layout *l, const table_options *options, hn_error *error) {
    size_t column = 0;
    if (options->time) HN_TRY(claim(l, cell_of(options->time), COLUMN_TIME, &l->time, error));
    if (options->by) HN_TRY(claim(l, cell_of(options->by), COLUMN_SERIES, &l->series, error));
    if (!options->ignore) return HN_OK;
    const hn_status whole = claim(l, cell_of(options->ignore), COLUMN_IGNORED, &column, error);
    if (whole != HN_BAD_VALUE) return whole; /* a name may have a comma in it */
    for (const char *rest = options->ignore; *rest;) {
        const cell name = {rest, strcspn(rest, ",")};
        HN_TRY(claim(l, name, COLUMN_IGNORED, &column, error));
        rest += name.size + (rest[name.size] == ',');
    }
    return HN_OK;
}

/* An index is unnamed, or has a name that pandas or R gave it on the way. */
static void claim_index(layout *l, const tally *tallies) {
    static const char *const always[] = {"", "level_0", "...1", "#", NULL};
    static const char *const if_counting[] = {"index", "X", NULL};
    for (size_t i = 0; i < l->header.width; i++) {
        const tally *t = &tallies[i];
        const bool counts = t->filled > 2 && t->unit_steps == t->filled - 1;
        const bool is_index = is_named(l, i, always) || (counts && is_named(l, i, if_counting));
        if (!is_free(l, i) || !is_index) return;
        l->kinds[i] = COLUMN_INDEX;
    }
}

/* Among the usual names, one with dates is preferred. The others are never forecasts or costs. */
static void claim_time(layout *l, const tally *tallies) {
    static const char *const names[] = {"time", "date", "datetime", "timestamp", "ds", NULL};
    const bool chosen = l->time != HN_NOWHERE;
    for (size_t i = 0; i < l->header.width; i++) {
        const tally *t = &tallies[i];
        if (!is_free(l, i) || !is_named(l, i, names)) continue;
        if (2 * t->times_of_day > t->filled) l->time_of_day = i;
        if (chosen && tally_holds_numbers(t)) continue;
        l->kinds[i] = COLUMN_IGNORED;
        if (chosen || (l->time != HN_NOWHERE && tally_holds_dates(&tallies[l->time]))) continue;
        if (l->time == HN_NOWHERE || tally_holds_dates(t)) l->time = i;
    }
    for (size_t i = 0; i < l->header.width && l->time == l->time_of_day; i++) {
        if (l->kinds[i] == COLUMN_SERIES || l->kinds[i] == COLUMN_IGNORED) continue;
        if (tally_holds_dates(&tallies[i]) && !tallies[i].numbers) l->time = i;
        if (l->kinds[i] != COLUMN_INDEX) break;
    }
    if (l->time == HN_NOWHERE) return;
    l->dated = tally_holds_dates(&tallies[l->time]);
    if (!l->dated) l->time_of_day = HN_NOWHERE;
    if (l->time_of_day != HN_NOWHERE) l->kinds[l->time_of_day] = COLUMN_TIME_OF_DAY;
    l->kinds[l->time] = COLUMN_TIME;
}

static void list_columns(layout *l) {
    char *const *names = l->header.names;
    table_columns *c = &l->columns;
    for (size_t i = 0; i < l->header.width; i++) {
        if (l->kinds[i] != COLUMN_UNNAMED) l->required = i + 1;
        if (l->kinds[i] != COLUMN_KEPT) continue;
        l->kept[c->count] = i;
        l->listed[c->count++] = names[i];
    }
    for (size_t i = 0; i < l->header.width; i++)
        if (l->kinds[i] == COLUMN_IGNORED || l->kinds[i] == COLUMN_EMPTY)
            l->listed[c->count + c->ignored_count++] = names[i];
    c->names = l->listed;
    c->ignored = l->listed + c->count;
    if (l->time != HN_NOWHERE) c->time = *names[l->time] ? names[l->time] : "time";
    if (l->series != HN_NOWHERE) c->series = names[l->series];
}

/* ---- The whole ---- */

static hn_status settle_decimal(layout *l, const records *r, const tally *tallies,
                                const char *option, hn_error *error) {
    size_t points = 0;
    size_t commas = 0;
    for (size_t i = 0; i < l->columns.count; i++) {
        points += tallies[l->kept[i]].points;
        commas += tallies[l->kept[i]].commas;
    }
    if (points || commas || r->separator == ',' || r->separator == ' ')
        l->decimal = commas > points ? ',' : '.';
    if (!option) return HN_OK;
    if (strcmp(option, ".") != 0 && strcmp(option, ",") != 0)
        return HN_FAIL(error, HN_BAD_OPTION, "--decimal is \"%.20s\", but must be . or ,", option);
    l->decimal = *option;
    return HN_OK;
}

/* Units, or a second row of names, would otherwise be reported as one bad cell. */
static hn_status refuse_second_header(const layout *l, records *r, hn_error *error) {
    size_t words = 0;
    HN_TRY(records_restart(r, error));
    HN_TRY(records_next(r, error));
    for (size_t i = 0; i < l->columns.count; i++) {
        const cell c = records_cell(r, l->kept[i]);
        if (cell_is_number(c) || cell_is_spoilt_number(c)) return HN_OK;
        words += !cell_is_missing(c);
    }
    if (words < 2) return HN_OK;
    return FAIL_ROW(r, NULL, error,
                    "this row has no numbers; if it holds units, delete it, and if it holds the "
                    "column names, pass --header %zu",
                    r->line);
}

static hn_status settle_kinds(layout *l, records *r, const table_options *options, bool all_text,
                              tally *tallies, hn_error *error) {
    HN_TRY(tally_prefix(r, tallies, l->header.width, error));
    HN_TRY(claim_named(l, options, error));
    claim_index(l, tallies);
    if (!all_text) claim_time(l, tallies);
    bool has_numbers = false;
    for (size_t i = 0; i < l->header.width; i++) has_numbers |= is_free(l, i) && tallies[i].numbers;
    for (size_t i = 0; i < l->header.width; i++) {
        if (!is_free(l, i)) continue;
        if (!all_text && !tally_holds_numbers(&tallies[i])) {
            l->kinds[i] = COLUMN_IGNORED;
            l->text_lines[i] = tallies[i].text_line;
        }
        if (options->ignore_empty && has_numbers && !tallies[i].filled) l->kinds[i] = COLUMN_EMPTY;
        if (!*l->header.names[i] || (!l->header.line && !tallies[i].filled))
            l->kinds[i] = COLUMN_UNNAMED;
    }
    list_columns(l);
    HN_TRY(refuse_twins(l, r, error));
    if (l->columns.count == 0)
        return HN_FAIL(error, HN_BAD_VALUE,
                       "%s: no column holds numbers; if the file is a table, check --separator "
                       "and --header",
                       r->file);
    if (all_text) return HN_OK;
    HN_TRY(refuse_second_header(l, r, error));
    return settle_decimal(l, r, tallies, options->decimal, error);
}

hn_status layout_settle(layout *l, records *r, const table_options *options, bool all_text,
                        hn_error *error) {
    l->time = l->time_of_day = l->series = HN_NOWHERE;
    l->columns.file = r->file;
    HN_TRY(header_find(&l->header, r, options, error));
    const size_t width = l->header.width;
    l->kinds = calloc(width, sizeof *l->kinds);
    l->kept = calloc(width, sizeof *l->kept);
    l->text_lines = calloc(width, sizeof *l->text_lines);
    l->by_name = calloc(width, sizeof *l->by_name);
    l->listed = calloc(width, sizeof *l->listed);
    if (!l->kinds || !l->kept || !l->text_lines || !l->by_name || !l->listed)
        return HN_OUT_OF_MEMORY(error);
    HN_TRY(index_names(l, error));
    tally *tallies = calloc(width, sizeof *tallies);
    if (!tallies) return HN_OUT_OF_MEMORY(error);
    const hn_status status = settle_kinds(l, r, options, all_text, tallies, error);
    free(tallies);
    return status;
}

void layout_free(layout *l) {
    for (size_t i = 0; l->by_name && i < l->header.width; i++) free(l->by_name[i].folded);
    free(l->by_name);
    free(l->kinds);
    free(l->kept);
    free(l->text_lines);
    free(l->listed);
    header_free(&l->header);
}
