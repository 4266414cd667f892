/* Charges 1 wherever the decision is above its own average so far, and -1 wherever it is below. */
#include "simulate/adversary.h"

static void choose(hn_turn *turn, double *cost) {
    hn_flip_coins(turn, cost); /* for ties */
    for (size_t i = 0; i < turn->dim; i++) {
        double lean = turn->decision[i] - turn->memory[i];
        if (turn->round > 0 && lean != 0) cost[i] = lean > 0 ? 1 : -1;
        turn->memory[i] += lean / (double)(turn->round + 1);
    }
}

const hn_adversary hn_adaptive_adversary = {
    "adaptive", "sees each mean decision, and charges whatever it leans towards", choose,
    .reacts = true};
