/* The page of combine. */
#include "base/field.h"
#include "report/report.h"
#include "series/series.h"

enum { LEAD = HN_FORECAST + 1 };
enum { MOST_LOSS_BARS = 20 };

/* A forecaster's bar is cut at this many times the combination's loss. */
static const double LONGEST_BAR = 8;

static hn_status sample(hn_report *r, hn_charted *charted, uint64_t *rounds, hn_error *error) {
    hn_combiner_summary s;
    HN_TRY(hn_series_summarize(r->series, charted->series, &s, NULL, error));
    hn_history_note(&charted->history, LEAD, (s.uniform_loss - s.loss) * (double)s.rounds);
    *rounds =
        s.rounds + s.skipped + s.empty + hn_series_rows(r->series, charted->series).pending_rows;
    return HN_OK;
}

/* Says "12% below", "3.1 times" or "level with". */
static void say_comparison(hn_sentence *verdict, double loss, double other) {
    double ratio = loss == other ? 1 : loss / other, percent = 100 * fabs(1 - ratio);
    if (percent < 0.05) {
        hn_say(verdict, "level with");
    } else if (!isfinite(ratio)) {
        hn_say(verdict, "above");
    } else if (ratio >= 2) {
        hn_say(verdict, "%s times", hn_number_label(ratio, 2).text);
    } else {
        if (ratio > 0) percent = fmin(percent, 99.9);
        hn_say(verdict, "%s%% %s", hn_number_label(percent, percent > 99 ? 3 : 2).text,
               ratio < 1 ? "below" : "above");
    }
}

/* One who seldom forecast cannot be the summary's best, even with a better record. */
static bool best_of_all(const hn_report *r) {
    for (size_t i = 0; i < hn_series_names(r->series).count; i++) {
        if (r->forecasters[i].gain < r->forecasters[r->summary.best].gain) return false;
    }
    return true;
}

static hn_status verdict(hn_report *r, hn_sentence *verdict, hn_error *error) {
    const hn_combiner_summary *s = &r->summary;
    HN_TRY(hn_series_summarize(r->series, HN_POOLED, &r->summary, r->forecasters, error));
    if (!s->rounds) {
        hn_say(verdict, "No forecast has met its outcome yet.");
        return HN_OK;
    }
    hn_say_extent(verdict, r, s->rounds);
    hn_say(verdict, "the combination's %s loss was ", hn_series_combiner_options(r->series)->loss);
    say_comparison(verdict, s->loss, s->uniform_loss);
    hn_say(verdict, " the plain mean's");
    if (s->best != HN_NOWHERE) {
        const hn_forecaster_summary *best = &r->forecasters[s->best];
        hn_say(verdict, ", and ");
        say_comparison(verdict, best->combined_loss, best->loss);
        hn_say(verdict, " that of the best %sforecaster, %s", best_of_all(r) ? "" : "regular ",
               hn_shorten(hn_series_names(r->series).names[s->best]).text);
        if (best->rounds < s->rounds) {
            hn_say(verdict, ", in the %s rounds that it forecast", hn_count(best->rounds).text);
        }
    }
    hn_say(verdict, ".");
    return HN_OK;
}

static void figures(const hn_report *r, hn_page *page) {
    const hn_combiner_summary *s = &r->summary;
    uint64_t pending = hn_series_rows(r->series, HN_POOLED).pending_rows;
    const hn_key_figure shown[] = {
        {"rounds", (double)s->rounds},
        {"forecasters", (double)hn_series_names(r->series).count},
        {"combination's loss", s->loss},
        {"plain mean's loss", s->uniform_loss},
        {"rows with no outcome", s->skipped + pending ? (double)(s->skipped + pending) : NAN},
        {"rows with no forecast", s->empty ? (double)s->empty : NAN},
    };
    hn_page_figures(page, shown, HN_LENGTH(shown));
}

static void charts(hn_report *r, hn_page *page, const hn_history *history, hn_chart frame) {
    const hn_curve curves[] = {
        hn_history_curve(history, &r->tracks[HN_OUTCOME], "outcome", HN_GREY),
        hn_history_curve(history, &r->tracks[HN_FORECAST], "forecast", HN_ACCENT),
    };
    hn_sentence note = hn_history_caption(history->width, true);
    hn_chart chart = frame;
    chart.title = "Outcome and forecast";
    chart.note = *note.text ? note.text : "Each forecast was made before its outcome was seen.";
    chart.y_axis.label = hn_is(r->series->subject, "y") ? "outcome, y" : r->series->subject;
    chart.curves = curves;
    chart.curve_count = HN_LENGTH(curves);
    hn_page_chart(page, &chart);

    hn_chart_weights(r, page, history, frame);
    if (frame.small) return;

    hn_history_track(history, LEAD, &r->tracks[LEAD]);
    chart.title = "Lead over the plain mean";
    chart.note = "The line rises while the combination does better than the mean of the forecasts.";
    chart.y_axis = (hn_axis){"total loss saved", .from_zero = true};
    chart.curves = &(hn_curve){"loss saved", r->tracks[LEAD].last, .colour = HN_ACCENT};
    chart.curve_count = 1;
    hn_page_chart(page, &chart);
}

static hn_status describe_forecaster(hn_report *r, size_t index, hn_entry *entry, hn_error *error) {
    const hn_forecaster_summary *f = &r->forecasters[index];
    *entry = (hn_entry){{{hn_series_names(r->series).names[index]},
                         {.number = (double)f->rounds},
                         {.number = f->loss},
                         {.number = f->combined_loss},
                         {.number = 100 * f->gain},
                         {.number = r->next[index]}},
                        f->combined_loss / f->loss};
    return HN_OK;
}

static void chart_losses(const hn_report *r, hn_page *page) {
    const hn_combiner_summary *s = &r->summary;
    hn_names names = hn_series_names(r->series);
    hn_ranking shown = {.room = MOST_LOSS_BARS};
    bool slept = false;
    for (size_t i = 0; i < names.count; i++) {
        const hn_forecaster_summary *f = &r->forecasters[i];
        hn_ranking_offer(&shown, i, f->combined_loss / f->loss);
        slept |= f->rounds < s->rounds;
    }
    hn_bar bars[MOST_LOSS_BARS + 2] = {{"combination", s->loss, s->loss, HN_ACCENT},
                                       {"plain mean", s->uniform_loss, s->loss, HN_INK}};
    double largest = s->loss;
    for (size_t i = 0; i < shown.count; i++) {
        size_t name = shown.items[i];
        const hn_forecaster_summary *f = &r->forecasters[name];
        bars[i + 2] =
            (hn_bar){names.names[name], f->loss, f->combined_loss, hn_name_colour(r, name)};
        largest = fmax(largest, f->combined_loss);
    }
    hn_sentence note = {""};
    hn_say(&note, "The mean %s loss: shorter is better.",
           hn_series_combiner_options(r->series)->loss);
    if (slept) hn_say(&note, " A tick marks the combination's, in the rounds that each forecast.");
    if (shown.count < names.count) {
        hn_say(&note, " These are the %zu of %s that did best against it.", shown.count,
               hn_count(names.count).text);
    }
    hn_page_bars(page, &(hn_bar_chart){"Each forecaster beside the combination", note.text, "loss",
                                       slept ? "combined" : NULL, bars, shown.count + 2,
                                       LONGEST_BAR * largest});
}

static hn_status comparison(hn_report *r, hn_page *page, hn_error *error) {
    static const hn_roster forecasters = {
        "Forecasters",
        {"forecaster", "rounds", "its loss", "combination's", "saved, %", "next weight"},
        "Each is compared with the combination in the rounds that it forecast. The best come "
        "first.",
        describe_forecaster};
    size_t count = hn_series_names(r->series).count;
    if (r->summary.rounds) chart_losses(r, page);
    hn_chart_next(r, page);
    return count > MOST_LOSS_BARS ? hn_report_list(r, page, &forecasters, count, error) : HN_OK;
}

static hn_status describe_series(hn_report *r, size_t index, hn_entry *entry, hn_error *error) {
    hn_combiner_summary s;
    HN_TRY(hn_series_summarize(r->series, index, &s, NULL, error));
    *entry = (hn_entry){{{hn_series_key(r->series, index)},
                         {.number = (double)s.rounds},
                         {.number = s.loss},
                         {.number = s.uniform_loss},
                         {.number = 100 * s.gain_over_uniform},
                         {.number = 100 * s.gain_over_best}},
                        -s.gain_over_uniform};
    return HN_OK;
}

static hn_roster list_series(const hn_report *r) {
    return (hn_roster){"Series",
                       {"series", "rounds", "loss", "plain mean's", "vs mean", "vs best"},
                       "The last two columns are the percentage of loss saved, against the plain "
                       "mean and the best "
                       "forecaster. The series that saved least come first.",
                       describe_series};
}

const hn_report_kind hn_combine_report = {sample, verdict,    figures,
                                          charts, comparison, list_series};
