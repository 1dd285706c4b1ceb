#include "interop/marshal_call.h"

#include "vm/thread.h"

#include <errno.h>

#include "interop/interop_known.def"

/* With PreserveSig = false, the function returns a status, and writes the result through a last parameter. */
static bool returns_through_pointer(const MarshalPlan *plan)
{
    return plan->call.checks_status && plan->has_result;
}

static bool has_locale_at(const MarshalPlan *plan, uint32_t position)
{
    return plan->call.passes_locale && plan->call.locale_position == position;
}

Signature *marshal_native_signature(const MarshalPlan *plan)
{
    Type *integer = type_primitive(ELEMENT_I4);
    Signature *signature =
        il_blank_signature(plan->il, plan->call.checks_status ? integer : plan->result.conversion.native,
                           plan->count + plan->call.passes_locale + returns_through_pointer(plan));
    Type **next = signature->parameters;
    for (uint32_t i = 0; i <= plan->count; i++) {
        if (has_locale_at(plan, i))
            *next++ = integer;
        if (i < plan->count)
            *next++ = marshal_native_type(&plan->parameters[i]);
    }
    if (returns_through_pointer(plan))
        *next = type_primitive(ELEMENT_I);
    return signature;
}

static void open_site(MarshalPlan *plan, PlannedValue *value, IlPlace managed)
{
    value->site = (Site){.il = plan->il,
                         .conversion = &value->conversion,
                         .managed = value->conversion.directives.is_byref ? place_through(managed, 0) : managed,
                         .native = place_local(il_new_local(plan->il, value->conversion.native)),
                         .cleanup = &plan->cleanup};
}

static void prepare_argument(PlannedValue *value)
{
    const ValueDirectives *directives = &value->conversion.directives;
    if (directives->is_in || !directives->is_byref)
        site_allocate_native(&value->site);
    if (directives->is_in)
        site_to_native(&value->site);
    if (directives->is_out && directives->is_byref)
        site_expect(&value->site);
}

/* The call */

static void clear_errno(void)
{
    errno = 0;
}

static void save_errno(void)
{
    thread_self()->last_pinvoke_error = errno;
}

static void call_leaf(IlBuilder *il, void (*function)(void))
{
    il_call_c(il, SOURCE_LEAF_CALL, (const void *)function, il_signature(il, type_primitive(ELEMENT_VOID), 0));
}

static void push_native(IlBuilder *il, const PlannedValue *value, bool is_byref)
{
    if (is_byref) {
        place_address(il, value->site.native);
        il_op(il, IL_CONV_U);
    } else {
        place_load(il, value->site.native, value->conversion.native);
    }
}

static void push_arguments(const MarshalPlan *plan)
{
    IlBuilder *il = plan->il;
    for (uint32_t i = 0; i <= plan->count; i++) {
        if (has_locale_at(plan, i)) {
            il_method(il, IL_CALL, known_method(&METHOD_CURRENT_CULTURE));
            il_method(il, IL_CALLVIRT, known_method(&METHOD_CULTURE_ID));
        }
        if (i < plan->count)
            push_native(il, &plan->parameters[i], plan->parameters[i].conversion.directives.is_byref);
    }
    if (returns_through_pointer(plan))
        push_native(il, &plan->result, true);
}

static void call_function(const MarshalPlan *plan, NativeCallee callee)
{
    IlBuilder *il = plan->il;
    if (callee.import) {
        il_method(il, IL_CALL, callee.import);
        return;
    }
    Signature *signature = marshal_native_signature(plan);
    signature->call_kind = CALL_KIND_UNMANAGED;
    signature->suppresses_gc_transition = callee.stays_managed;
    place_load(il, callee.pointer, NULL);
    if (callee.field)
        il_field(il, IL_LDFLD, callee.field);
    il_calli(il, signature);
}

static void check_status(IlBuilder *il, IlLocal status)
{
    IlLabel succeeded = il_new_label(il);
    il_load(il, status);
    il_load_int(il, 0);
    il_branch(il, IL_BGE, succeeded);
    il_load(il, status);
    il_method(il, IL_CALL, known_method(&METHOD_EXCEPTION_FOR_STATUS));
    il_op(il, IL_THROW);
    il_mark(il, succeeded);
}

static void call_native(const MarshalPlan *plan, NativeCallee callee)
{
    IlBuilder *il = plan->il;
    IlLocal status = plan->call.checks_status ? il_new_local(il, type_primitive(ELEMENT_I4)) : (IlLocal){0};
    push_arguments(plan);
    if (plan->call.sets_last_error)
        call_leaf(il, clear_errno);
    call_function(plan, callee);
    if (plan->call.checks_status)
        il_store(il, status);
    else if (plan->has_result)
        place_end_store(il, plan->result.site.native, plan->result.conversion.native);
    if (plan->call.sets_last_error)
        call_leaf(il, save_errno);
    if (plan->call.checks_status)
        check_status(il, status);
}

/* After the call */

static void copy_back(PlannedValue *value)
{
    const ValueDirectives *directives = &value->conversion.directives;
    if (!directives->is_out)
        return;
    if (directives->is_byref && directives->is_in)
        site_release_managed(&value->site);
    if (directives->is_byref)
        site_allocate_managed(&value->site);
    site_to_managed(&value->site);
}

static void release_all(MarshalPlan *plan, IlTry *block)
{
    bool has_work = plan->cleanup.is_used || conversion_needs_release(&plan->result.conversion);
    for (uint32_t i = 0; i < plan->count; i++)
        has_work |= conversion_needs_release(&plan->parameters[i].conversion);
    if (!has_work)
        return;
    il_finally(plan->il, block);
    for (uint32_t i = 0; i < plan->count; i++)
        site_release_native(&plan->parameters[i].site);
    if (plan->has_result)
        site_release_native(&plan->result.site);
    cleanup_list_destroy(plan->il, &plan->cleanup);
    il_end_try(plan->il, block);
}

void marshal_emit_call(MarshalPlan *plan, uint32_t first_argument, NativeCallee callee)
{
    IlBuilder *il = plan->il;
    PlannedValue *result = &plan->result;
    cleanup_list_open(il, &plan->cleanup);
    for (uint32_t i = 0; i < plan->count; i++)
        open_site(plan, &plan->parameters[i], place_argument(first_argument + i));
    if (plan->has_result)
        open_site(plan, result, place_local(il_new_local(il, result->conversion.managed)));
    marshal_connect_sizes(plan);

    IlTry block = il_try(il);
    for (uint32_t i = 0; i < plan->count; i++)
        prepare_argument(&plan->parameters[i]);
    if (plan->has_result)
        site_expect(&result->site);
    call_native(plan, callee);
    if (plan->has_result) {
        site_allocate_managed(&result->site);
        site_to_managed(&result->site);
    }
    for (uint32_t i = 0; i < plan->count; i++)
        copy_back(&plan->parameters[i]);
    release_all(plan, &block);
    if (plan->has_result)
        place_load(il, result->site.managed, result->conversion.managed);
    il_op(il, IL_RET);
}
