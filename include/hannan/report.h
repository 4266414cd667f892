/* Reports: one page that says how a run went. A report's memory and its page's size do not grow
 * with the rounds, and keeping one changes no result. */
#ifndef HANNAN_REPORT_H
#define HANNAN_REPORT_H

#include <hannan/page.h>
#include <hannan/series.h>
#include <hannan/tuner.h>

/* A report on series of learners or of combiners. Its totals cover every run so far. Its charts
 * cover the rows fed through it, for the first few series that play one. */
typedef struct hn_report hn_report;

/* The series must have started, and must outlive the report. */
HN_API hn_status hn_report_new(hn_report **report, hn_series *series, hn_error *error);
HN_API void hn_report_free(hn_report *report);

/* Does what hn_series_feed does, and keeps what the charts need. `times` places the rows on the
 * charts, and is written as in hn_rows. NULL counts the rounds instead. */
HN_API hn_status hn_report_feed(hn_report *report, const hn_rows *rows, const int64_t *times,
                                hn_error *error);

HN_API hn_status hn_report_write(hn_report *report, const char *title, hn_sink sink,
                                 hn_error *error);

/* A report on a tuner, which must outlive it. Its charts cover the rounds that are added. */
typedef struct hn_tune_report hn_tune_report;

HN_API hn_status hn_tune_report_new(hn_tune_report **report, hn_tuner *tuner, hn_error *error);
HN_API void hn_tune_report_free(hn_tune_report *report);

/* Call it after each hn_tuner_tell. It leaves out a trial that the tuner did not learn from. */
HN_API hn_status hn_tune_report_add(hn_tune_report *report, const double *a, const double *b,
                                    double cost_a, double cost_b, hn_error *error);

HN_API hn_status hn_tune_report_write(hn_tune_report *report, const char *title, hn_sink sink,
                                      hn_error *error);

#endif
