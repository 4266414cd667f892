/* Rules that serve only inside `auto`, since they need what it adds to a lesson. */
#ifndef HN_COMBINE_MEMBERS_H
#define HN_COMBINE_MEMBERS_H

#include "combine/rule.h"

/* least_squares.c: the mix that would have done best. Its memory is quadratic in n. */
extern const hn_mix_rule hn_least_squares_rule;

/* ranking.c: favour the forecasters, or the members, with the least loss. */
extern const hn_mix_rule hn_ranking_rule, hn_judge_rule;

#define HN_RANKING_MEMORY(n) (2 + (n))

#endif
