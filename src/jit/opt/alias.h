/* jit/opt/alias.h: which accesses may touch the same memory. Static types play no part, since programs lie about
 * them; only offsets, the kind of access, locals, constant addresses, new objects, and the importer's word that an
 * object is or is not an array tell accesses apart.
 * A footprint is a set of memory classes, one to a bit. Accesses whose footprints do not meet do not alias. */
#pragma once

#include "jit/opt/locals.h"

#define FOOTPRINT_ALL UINT64_MAX

typedef struct Access {
    uint64_t footprint;
    /* One of these, or neither if the offset is a whole address. */
    IrLocal *local;
    IrInst *base;
    IrInst *index;
    int64_t offset;
    uint32_t size; /* 0 if the footprint is all that is known */
    uint8_t scale;
    uint16_t flags; /* of the instruction that has the base */
} Access;

/* What a LOAD or LOAD_LOCAL reads. */
Access opt_read_of(const LocalUse *uses, const IrInst *load);
/* What the instruction may change, as far as later loads can tell. Its footprint may be empty. */
Access opt_write_of(const LocalUse *uses, const IrInst *inst);
Access opt_block_at(const LocalUse *uses, IrInst *address, const IrShape *shape);

/* Whether their offsets count from the same address. */
bool opt_have_same_origin(const Access *a, const Access *b);
bool opt_may_alias(const Access *a, const Access *b);

void opt_summarize_loops(Optimizer *opt, const LocalUse *uses);
/* Adds preheaders and summarizes the loops. Returns the survey of the locals, or NULL if there is no loop. */
const LocalUse *opt_prepare_loops(Optimizer *opt);
