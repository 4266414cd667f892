#include "smoothing/sampler.h"

#include "base/hash.h"

static bool density_jumps(hn_law law) { return !isnan(hn_noises[law].first); }

static size_t blocks_at_once(const hn_set *set) { return set->dim < 256 ? HN_SPAN : 1; }

static void visit_vertices(hn_vertex *vertices, size_t room, hn_visitor *v) {
    for (size_t lane = 0; lane < HN_BLOCK; lane++) {
        hn_visit_scratch(v, &vertices[lane].index, room, sizeof(uint32_t));
        hn_visit_scratch(v, &vertices[lane].amount, room, sizeof(double));
    }
}

void hn_sampler_visit(hn_sampler *sampler, hn_visitor *v) {
    const hn_set *set = sampler->set;
    size_t variates = blocks_at_once(set) * set->dim * HN_BLOCK;
    hn_visit_scratch(v, &sampler->span, variates + HN_PADDING, sizeof(float));
    hn_visit_scratch(v, &sampler->work, set->work_size, 1);
    hn_visit_scratch(v, &sampler->scores, set->dim, sizeof(double));
    hn_visit_scratch(v, &sampler->point, set->dim, sizeof(double));
    visit_vertices(sampler->leaders, set->max_support, v);
    if (density_jumps(sampler->law)) visit_vertices(sampler->moved, set->max_support, v);
}

static double perturbed(const hn_sampler *sampler, const hn_job *job, size_t i, size_t lane) {
    return job->scores[i] + job->eta * sampler->noise[i * HN_BLOCK + lane];
}

static hn_status find_leaders(hn_sampler *sampler, const hn_job *job, size_t lanes,
                              hn_vertex *leaders, hn_error *error) {
    const hn_set *set = sampler->set;
    if (set->type->argmax_block) {
        HN_TRY(hn_poll_if_large(set, error));
        hn_draws draws = {job->scores, sampler->noise, job->eta};
        return set->type->argmax_block(set, &draws, leaders, sampler->work, error);
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        HN_TRY(hn_poll_if_large(set, error));
        for (size_t i = 0; i < set->dim; i++) sampler->scores[i] = perturbed(sampler, job, i, lane);
        HN_TRY(set->type->argmax(set, sampler->scores, sampler->point, sampler->work, error));
        hn_vertex *leader = &leaders[lane];
        size_t count = 0;
        for (size_t i = 0; i < set->dim; i++) {
            if (sampler->point[i] == 0) continue;
            leader->index[count] = (uint32_t)i;
            leader->amount[count++] = sampler->point[i];
        }
        leader->count = count;
    }
    return HN_OK;
}

static hn_random block_stream(const hn_job *job, uint64_t seed, uint64_t block) {
    return (hn_random){
        .seed = hn_mix(hn_mix(0, seed), job->row), .round = job->key, .drawn = block << 32};
}

void hn_sampler_noise(hn_sampler *sampler, const hn_job *job, uint64_t seed, uint64_t block,
                      size_t lanes) {
    size_t size = sampler->set->dim * HN_BLOCK, blocks = blocks_at_once(sampler->set);
    size_t place = block & (blocks - 1);
    if (place == 0) {
        size_t count = lanes < HN_BLOCK ? size : blocks * size; /* a short block is the last */
        hn_kernel->noise(sampler->law, block_stream(job, seed, block), sampler->span, count);
    }
    sampler->noise = sampler->span + place * size;
}

hn_status hn_sampler_lead(hn_sampler *sampler, const hn_job *job, size_t lanes, hn_error *error) {
    return find_leaders(sampler, job, lanes, sampler->leaders, error);
}

hn_status hn_sampler_draw(hn_sampler *sampler, const hn_job *job, uint64_t seed, uint64_t block,
                          size_t lanes, hn_error *error) {
    hn_sampler_noise(sampler, job, seed, block, lanes);
    return hn_sampler_lead(sampler, job, lanes, error);
}

/* While a chunk is tallied, `value` is its first value, and the rest are summed relative to it. */
static void tally_values(const hn_sampler *sampler, const hn_job *job, size_t lanes,
                         hn_tally *tally, double *offsets) {
    for (size_t lane = 0; lane < lanes; lane++) {
        const hn_vertex *leader = &sampler->leaders[lane];
        double value = 0;
        for (size_t k = 0; k < leader->count; k++) {
            value += leader->amount[k] * perturbed(sampler, job, leader->index[k], lane);
        }
        if (tally->count == 0 && lane == 0) tally->value = value;
        *offsets += value - tally->value;
        tally->deviations += (value - tally->value) * (value - tally->value);
    }
}

static void tally_leader(const hn_vertex *leader, hn_coordinate_tally *coordinates) {
    for (size_t k = 0; k < leader->count; k++) {
        hn_coordinate_tally *c = &coordinates[leader->index[k]];
        double w = leader->amount[k];
        c->w += w;
        c->ww += w * w;
    }
    for (size_t k = leader->count - leader->unplayed; k < leader->count; k++) {
        coordinates[leader->index[k]].unplayed += leader->amount[k];
    }
}

/* Lemma 7, equation 8, for any law with a continuous density. */
static void tally_slopes(hn_sampler *sampler, const hn_job *job, size_t lanes, hn_tally *tally) {
    double slopes[HN_BLOCK];
    hn_kernel->density_slopes(sampler->law, sampler->noise, sampler->set->dim);
    hn_kernel->lane_dots(sampler->noise, job->vector, sampler->set->dim, slopes);
    for (size_t lane = 0; lane < lanes; lane++) {
        const hn_vertex *leader = &sampler->leaders[lane];
        double s = slopes[lane];
        tally->s += s;
        tally->ss += s * s;
        for (size_t k = 0; k < leader->count; k++) {
            hn_coordinate_tally *c = &tally->coordinates[leader->index[k]];
            double ws = leader->amount[k] * s;
            c->ws += ws;
            c->wss += ws * s;
            c->wwss += ws * ws;
        }
    }
}

/* A coordinate, with probability in proportion to the size of the vector's entry. */
static size_t pick_coordinate(const double *vector, size_t n, double left) {
    size_t picked = 0;
    for (size_t i = 0; i < n && left > 0; i++) {
        if (vector[i] != 0) picked = i;
        left -= fabs(vector[i]);
    }
    return picked;
}

static void tally_difference(const hn_vertex *high, const hn_vertex *low, double size,
                             double *dense, hn_coordinate_tally *coordinates) {
    for (size_t k = 0; k < low->count; k++) dense[low->index[k]] = 0;
    for (size_t k = 0; k < high->count; k++) dense[high->index[k]] = high->amount[k];
    for (size_t k = 0; k < low->count; k++) dense[low->index[k]] -= low->amount[k];
    for (size_t k = 0; k < high->count + low->count; k++) {
        size_t i = k < high->count ? high->index[k] : low->index[k - high->count];
        double change = size * dense[i];
        coordinates[i].ws += change;
        coordinates[i].wwss += change * change;
        dense[i] = 0;
    }
}

/* Equation 8 fails where the density jumps. There, the derivative along coordinate j is the leader
 * with u_j at its last value (for exponential noise, as drawn), less the leader with u_j at its
 * first. Each draw measures that for one random j, which leaves the estimate unbiased. */
static hn_status tally_jumps(hn_sampler *sampler, const hn_job *job, hn_random stream, size_t lanes,
                             hn_tally *tally, hn_error *error) {
    const hn_noise *law = &hn_noises[sampler->law];
    size_t n = sampler->set->dim, picked[HN_BLOCK];
    double size = 0;
    for (size_t i = 0; i < n; i++) size += fabs(job->vector[i]);
    stream.drawn += 1U << 31; /* past the counters of the noise */
    for (size_t lane = 0; lane < lanes; lane++) {
        picked[lane] = pick_coordinate(job->vector, n, size * hn_random_uniform(&stream));
        if (!isnan(law->last)) sampler->noise[picked[lane] * HN_BLOCK + lane] = law->last;
    }
    if (!isnan(law->last)) HN_TRY(find_leaders(sampler, job, lanes, sampler->leaders, error));
    for (size_t lane = 0; lane < lanes; lane++) {
        sampler->noise[picked[lane] * HN_BLOCK + lane] = law->first;
    }
    HN_TRY(find_leaders(sampler, job, lanes, sampler->moved, error));
    for (size_t lane = 0; lane < lanes; lane++) {
        tally_difference(&sampler->leaders[lane], &sampler->moved[lane],
                         copysign(size, job->vector[picked[lane]]), sampler->point,
                         tally->coordinates);
    }
    return HN_OK;
}

hn_status hn_sampler_tally(hn_sampler *sampler, const hn_job *job, uint64_t seed, uint64_t first,
                           uint64_t count, hn_tally *tally, hn_error *error) {
    bool by_coordinate = job->gradient || job->hvp;
    *tally = (hn_tally){.coordinates = tally->coordinates};
    if (by_coordinate)
        memset(tally->coordinates, 0, sampler->set->dim * sizeof *tally->coordinates);
    double offsets = 0;
    for (uint64_t done = 0; done < count; done += HN_BLOCK) {
        size_t lanes = count - done < HN_BLOCK ? count - done : HN_BLOCK;
        uint64_t block = (first + done) / HN_BLOCK;
        HN_TRY(hn_sampler_draw(sampler, job, seed, block, lanes, error));
        if (job->value) tally_values(sampler, job, lanes, tally, &offsets);
        for (size_t lane = 0; by_coordinate && lane < lanes; lane++) {
            tally_leader(&sampler->leaders[lane], tally->coordinates);
        }
        if (job->hvp && density_jumps(sampler->law)) {
            HN_TRY(tally_jumps(sampler, job, block_stream(job, seed, block), lanes, tally, error));
        } else if (job->hvp) {
            tally_slopes(sampler, job, lanes, tally);
        }
        tally->count += (double)lanes;
    }
    tally->value += offsets / tally->count;
    tally->deviations -= offsets * offsets / tally->count;
    return HN_OK;
}
