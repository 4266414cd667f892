/* The best choice changes, so a method that follows it can have negative regret. */
#include "simulate/adversary.h"

enum { PHASES = 4 };

static void choose(hn_turn *turn, double *cost) {
    hn_turn within_phase = *turn;
    within_phase.round %= (turn->rounds + PHASES - 1) / PHASES;
    hn_independent_adversary.choose(&within_phase, cost);
}

const hn_adversary hn_switching_adversary = {
    "switching", "independent costs whose means are drawn anew in each quarter", choose};
