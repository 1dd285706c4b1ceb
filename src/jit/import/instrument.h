/* jit/import/instrument.h: adds the calls of jit/checks.h to the baseline IR of a method, just after its import. */
#pragma once

#include "jit/checks.h"
#include "jit/import/importer.h"

MAY_GC MUST_USE bool instrument_method(const JitRequest *request, IrFunction *function, Error *err);

/* The rest is for the pass's own files. They take a block apart and build it again with the importer's functions. */

#define HOOK(im, name, ...) instrument_hook(im, (const void *)jit_checks->name, (IrInst *[]){__VA_ARGS__, NULL})

/* `arguments` ends with a null. */
void instrument_hook(Importer *im, const void *function, IrInst *const *arguments);
/* The IL instruction that the current IR came from. */
IlInstruction instrument_source(const Importer *im);

/* instrument_calls.c. `result` is the first, or null. */
void instrument_before_call(Importer *im, const IrInst *call);
void instrument_after_call(Importer *im, const IrInst *call, IrInst *result);

/* lifetimes.c: clears each local's pointers once it is dead. */
void shorten_lifetimes(IrFunction *function);
