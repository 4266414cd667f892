/* The memory of ML-Poly, for those who embed one. */
#ifndef HN_COMBINE_MLPOL_H
#define HN_COMBINE_MLPOL_H

#include "combine/rule.h"

typedef struct {
    double regret, squares;
} hn_mlpol_record;

typedef struct {
    double largest;
    hn_mlpol_record of[];
} hn_mlpol;

#define HN_MLPOL_MEMORY(n) HN_MEMORY(hn_mlpol, hn_mlpol_record, n)

#endif
