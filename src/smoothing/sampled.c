/* Follow the perturbed leader by sampling (equation 5), on any set. The draws are cut into chunks
 * whose size depends on the set alone, and whose tallies are merged in order, so the number of
 * threads changes no bit. */
#include "base/parallel.h"
#include "set/discrete.h"
#include "smoothing/sampler.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_VARIATES = 1 << 15,
    LEAST_CHUNK = HN_SPAN * HN_BLOCK,
    WAVE_VARIATES = 1 << 21, /* for each thread, between merges */
    CHUNKS_WORTH_THREADS = 4,
};

typedef struct {
    size_t dim, threads, wave; /* `wave` chunks are tallied between merges */
    uint64_t seed, chunk_size;
    hn_sampler *samplers;
    hn_tally *chunks, total;
    const hn_set *set;
    hn_law law;
    /* The wave in progress. */
    const hn_job *job;
    uint64_t first, samples;
} crew;

static void visit_crew(void *self, hn_visitor *v) {
    crew *c = self;
    if (v->mode == HN_ALLOCATING) {
        hn_visit_scratch(v, &c->samplers, c->threads, sizeof *c->samplers);
        hn_visit_scratch(v, &c->chunks, c->wave, sizeof *c->chunks);
    }
    for (size_t i = 0; c->samplers && i < c->threads; i++) {
        c->samplers[i].set = c->set;
        c->samplers[i].law = c->law;
        hn_sampler_visit(&c->samplers[i], v);
    }
    for (size_t i = 0; c->chunks && i < c->wave; i++) {
        hn_visit_scratch(v, &c->chunks[i].coordinates, c->dim, sizeof(hn_coordinate_tally));
    }
    hn_visit_scratch(v, &c->total.coordinates, c->dim, sizeof(hn_coordinate_tally));
}

static void release(hn_smoothing *smoothing) {
    crew *c = smoothing->own;
    if (!c) return;
    hn_release(visit_crew, c);
    free(c->samplers);
    free(c->chunks);
    free(c);
}

static bool fits(const hn_set *set, const char *method) {
    return hn_law_named(method) != HN_LAW_COUNT;
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

static hn_status start(hn_smoothing *smoothing, hn_error *error) {
    const hn_set *set = smoothing->set;
    crew *c = smoothing->own = calloc(1, sizeof *c);
    if (!c) return HN_OUT_OF_MEMORY(error);
    *c = (crew){.dim = set->dim,
                .threads = 1,
                .wave = 1,
                .seed = smoothing->options.seed,
                .chunk_size = LEAST_CHUNK * (1 + CHUNK_VARIATES / LEAST_CHUNK / (set->dim + 1)),
                .set = set,
                .law = hn_law_named(smoothing->options.method)};
    uint64_t chunks = (smoothing->options.samples + c->chunk_size - 1) / c->chunk_size;
    if (!set->serial && chunks >= CHUNKS_WORTH_THREADS) {
        c->threads = least(hn_thread_count(smoothing->options.threads), chunks / 2);
    }
    if (c->threads > 1) {
        c->wave = least(c->threads * (1 + WAVE_VARIATES / (c->chunk_size * set->dim)), chunks);
    }
    smoothing->constants = hn_noise_constants(c->law, set, smoothing->unit);
    return hn_allocate(visit_crew, c, error);
}

static hn_status tally_chunk(void *context, size_t chunk, size_t worker, hn_error *error) {
    crew *c = context;
    uint64_t first = c->first + chunk * c->chunk_size;
    return hn_sampler_tally(&c->samplers[worker], c->job, c->seed, first,
                            least(c->chunk_size, c->samples - first), &c->chunks[chunk], error);
}

static void merge(hn_tally *total, hn_tally *chunk, size_t dim) {
    if (total->count == 0) {
        hn_coordinate_tally *spare = total->coordinates;
        *total = *chunk;
        chunk->coordinates = spare;
        return;
    }
    double gap = chunk->value - total->value, share = chunk->count / (total->count + chunk->count);
    total->deviations += chunk->deviations + gap * gap * share * total->count;
    total->value += gap * share;
    total->count += chunk->count;
    total->s += chunk->s;
    total->ss += chunk->ss;
    double *sums = (double *)total->coordinates;
    hn_kernel->blend(sums, 1, sums, 1, (const double *)chunk->coordinates,
                     dim * (sizeof(hn_coordinate_tally) / sizeof(double)));
}

static hn_status tally(crew *c, const hn_job *job, uint64_t samples, hn_error *error) {
    c->job = job;
    c->samples = samples;
    c->total.count = 0;
    for (c->first = 0; c->first < samples; c->first += c->wave * c->chunk_size) {
        size_t chunks = least(c->wave, (samples - c->first + c->chunk_size - 1) / c->chunk_size);
        HN_TRY(hn_parallel_for(chunks, c->threads, tally_chunk, c, error));
        for (size_t i = 0; i < chunks; i++) {
            merge(&c->total, &c->chunks[i], job->gradient || job->hvp ? c->dim : 0);
        }
    }
    return HN_OK;
}

/* Centring w and s on their sample means lowers the variance, and dividing by count - 1 keeps the
 * estimate unbiased. A single draw, or a law whose density jumps, is not centred. */
static double hvp_divisor(const crew *c, double count) {
    return count > 1 && isnan(hn_noises[c->law].first) ? count - 1 : count;
}

static void estimate_hvp(const crew *c, const hn_job *job) {
    const hn_tally *t = &c->total;
    double divisor = hvp_divisor(c, t->count);
    for (size_t i = 0; i < c->dim; i++) {
        hn_coordinate_tally sums = t->coordinates[i];
        double mean = divisor < t->count ? sums.w / t->count : 0, products = sums.ws - mean * t->s;
        job->hvp[i] = products / divisor / job->eta;
        if (!job->hvp_error) continue;
        double squares = sums.wwss - 2 * mean * sums.wss + mean * mean * t->ss;
        job->hvp_error[i] =
            hn_standard_error(squares - products * products / t->count, t->count) / job->eta;
    }
}

/* Searches are dear, so a mended decision rests on the first draw alone. */
static hn_status mend(crew *c, const hn_job *job, hn_error *error) {
    hn_sampler *sampler = c->samplers;
    hn_sampler_noise(sampler, job, c->seed, 0, 1);
    hn_perturb_lane(&(hn_draws){job->scores, sampler->noise, job->eta}, 0, c->dim, sampler->scores);
    return c->set->type->mend(c->set, job->scores, sampler->scores, job->decision, sampler->work,
                              error);
}

static hn_status evaluate(hn_smoothing *smoothing, const hn_job *job, hn_error *error) {
    crew *c = smoothing->own;
    hn_job shifted = *job;
    shifted.scores = smoothing->scratch[0];
    double shift = hn_shift_scores(c->set, job->scores, job->top, smoothing->scratch[0]);
    HN_TRY(tally(c, &shifted, job->samples ? job->samples : smoothing->options.samples, error));
    const hn_tally *t = &c->total;
    if (job->value) *job->value = shift + t->value;
    if (job->value && job->value_error)
        *job->value_error = hn_standard_error(t->deviations, t->count);
    for (size_t i = 0; job->gradient && i < c->dim; i++) {
        hn_coordinate_tally sums = t->coordinates[i];
        job->gradient[i] = sums.w / t->count;
        if (job->decision) job->decision[i] = (sums.w - sums.unplayed) / t->count;
        if (job->gradient_error) {
            job->gradient_error[i] =
                hn_standard_error(sums.ww - sums.w * job->gradient[i], t->count);
        }
    }
    if (job->hvp) estimate_hvp(c, job);
    return job->decision && c->set->relaxed && job->top > 0 ? mend(c, job, error) : HN_OK;
}

/* Equation 8 as a matrix, from the same draws: the covariance of the leader and the slopes. */
static hn_status hessian(hn_smoothing *smoothing, const hn_job *job, double *out, hn_error *error) {
    crew *c = smoothing->own;
    if (!isnan(hn_noises[c->law].first)) return hn_hessian_by_columns(smoothing, job, out, error);
    size_t n = c->dim;
    hn_sampler *sampler = c->samplers;
    hn_job shifted = *job;
    shifted.scores = smoothing->scratch[0];
    hn_shift_scores(c->set, job->scores, job->top, smoothing->scratch[0]);
    double *leaders = memset(smoothing->scratch[1], 0, n * sizeof(double));
    double *slopes = memset(smoothing->scratch[2], 0, n * sizeof(double));
    memset(out, 0, n * n * sizeof *out);
    uint64_t samples = smoothing->options.samples;
    for (uint64_t done = 0; done < samples; done += HN_BLOCK) {
        size_t lanes = least(samples - done, HN_BLOCK);
        if (done % c->chunk_size == 0) HN_TRY(hn_poll(error));
        HN_TRY(hn_sampler_draw(sampler, &shifted, c->seed, done / HN_BLOCK, lanes, error));
        hn_kernel->density_slopes(c->law, sampler->noise, n);
        for (size_t lane = 0; lane < lanes; lane++) {
            const hn_vertex *leader = &sampler->leaders[lane];
            double *slope = sampler->scores;
            for (size_t j = 0; j < n; j++)
                slopes[j] += slope[j] = sampler->noise[j * HN_BLOCK + lane];
            for (size_t k = 0; k < leader->count; k++) {
                double *row = out + leader->index[k] * n;
                leaders[leader->index[k]] += leader->amount[k];
                hn_kernel->blend(row, 1, row, leader->amount[k], slope, n);
            }
        }
    }
    double count = (double)samples, scale = 1 / hvp_divisor(c, count) / job->eta;
    for (size_t i = 0; i < n; i++) {
        double mean = samples > 1 ? leaders[i] / count : 0;
        hn_kernel->blend(out + i * n, scale, out + i * n, -scale * mean, slopes, n);
    }
    return HN_OK;
}

const hn_smoothing_type hn_sampled_type = {fits, start, evaluate, hessian, release};
