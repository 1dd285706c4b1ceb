#include "jit/jit.h"

#include "base/options.h"
#include "jit/backend.h"
#include "jit/import/import.h"
#include "jit/import/instrument.h"
#include "jit/ir/text.h"
#include "jit/opt/opt.h"
#include "jit/stress.h"
#include "jit/verify/allocation.h"
#include "jit/verify/barriers.h"
#include "jit/verify/verify.h"
#include "types/assembly.h"
#include "types/names.h"

#include <stdio.h>

const JitRuntime *jit_runtime;

static bool is_checked(const Method *method)
{
    return UNLIKELY(jit_checks) && jit_checks->is_checked(method);
}

bool jit_may_optimize(Method *method)
{
    return !is_checked(method) && !(method->impl_attributes & IMPL_ATTR_NO_OPTIMIZATION) &&
           !assembly_has(method->module->assembly, ASSEMBLY_DISABLES_OPTIMIZATION);
}

static void list_ir(Text *listing, const IrFunction *function, const char *stage)
{
    if (!listing)
        return;
    text_format(listing, "; %s, %s\n", function->name, stage);
    ir_print(listing, function);
}

/* `listing` is null unless the method is being dumped. */
static bool generate(IrFunction *function, Code *code, Text *listing, Error *err)
{
    list_ir(listing, function, "as imported");
    if (options.verify_jit && !(ir_verify(function, err) && verify_barriers(function, err)))
        return error_note(err, "after import");
    if (function->stress)
        jit_stress_disorder(function);
    if (function->tier == TIER_OPTIMIZED) {
        if (!opt_run(function, options.verify_jit, err))
            return false;
        list_ir(listing, function, "optimized");
    }
    references_lower_pointers(function);
    Journal journal;
    if (!backend_generate(function, code, options.verify_jit ? &journal : NULL, err))
        return false;
    if (listing) {
        text_format(listing, "; %s, %s code\n", function->name,
                    function->tier == TIER_BASELINE ? "baseline" : "optimized");
        backend_print(listing, code);
    }
    return !options.verify_jit || verify_allocation(function, &journal, code, err);
}

static bool jumps_to_itself(const IrFunction *function, Method *method)
{
    IR_EACH_BLOCK(function, block) {
        if (block->last->op == IR_TAIL_CALL && block->last->call->target == jit_runtime->method_cell(method))
            return true;
    }
    return false;
}

bool jit_compile(Arena *scratch, const JitRequest *request, JitResult *result, Error *err)
{
    *result = (JitResult){0};
    Imported imported;
    if (!import_method(scratch, request, &imported, result, err))
        return false;

    IrFunction *function = imported.function;
    if (is_checked(request->method) && !instrument_method(request, function, err))
        return false;
    Text text = {.arena = scratch};
    Text *listing = NULL;
    if (options.dump) {
        function->name = names_method(scratch, request->method);
        listing = text_matches(options.dump, function->name) ? &text : NULL;
    }
    bool generated = generate(function, &result->code, listing, err);
    if (listing) {
        puts(text_string(listing));
        fflush(stdout);
    }
    if (!generated)
        return error_note(err, "while compiling %s", names_method(scratch, request->method));

    import_describe_frame(&imported);
    result->code.method = request->method;
    result->code.is_replacement = request->loop != NULL;
    result->code.is_provisional = request->tier == TIER_OPTIMIZED && request->counters;
    /* Baseline code would take a frame for each trip of what is a loop here. */
    if (result->code.is_provisional && jumps_to_itself(function, request->method))
        result->wants_profile = false;
    result->has_linkage = references_link(function, &result->code, &result->linkage);
    return true;
}
