/* jit/opt/prover.h: proves comparisons between integers on demand, from dominating branches and checks, from
 * definitions, and by induction over phis. It reasons about exact integers, and passes through an addition only when
 * wrapping is ruled out or could not spoil the bound. Each proof has a fixed budget. */
#pragma once

#include "jit/opt/optimizer.h"

typedef struct Prover Prover;

/* Needs opt_analyze. Edges and checks may be removed while it is in use. */
Prover *prover_new(Optimizer *opt);

/* Whether `left condition right` holds just before `at`. A null value is zero. */
bool prover_shows(Prover *prover, const IrInst *at, const IrInst *left, IrCondition condition, const IrInst *right);
