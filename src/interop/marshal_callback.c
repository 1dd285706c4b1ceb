#include "interop/marshal_callback.h"

#include "interop/callback_frame.h"

static void open_site(MarshalPlan *plan, PlannedValue *value, IlLocal native)
{
    IlPlace place = place_local(native);
    value->site = (Site){.il = plan->il,
                         .conversion = &value->conversion,
                         .managed = place_local(il_new_local(plan->il, value->conversion.managed)),
                         .native = value->conversion.directives.is_byref ? place_through(place, 0) : place,
                         .cleanup = &plan->cleanup};
}

static void receive_argument(MarshalPlan *plan, CallbackFrame *frame, PlannedValue *value)
{
    IlLocal native = il_new_local(plan->il, marshal_native_type(value));
    callback_frame_load_next(frame, marshal_native_type(value));
    il_store(plan->il, native);
    open_site(plan, value, native);
}

static void convert_argument(PlannedValue *value)
{
    const ValueDirectives *directives = &value->conversion.directives;
    if (directives->is_in || !directives->is_byref)
        site_allocate_managed(&value->site);
    if (directives->is_in)
        site_to_managed(&value->site);
}

static void pass_argument(IlBuilder *il, const PlannedValue *value)
{
    if (value->conversion.directives.is_byref)
        place_address(il, value->site.managed);
    else
        place_load(il, value->site.managed, value->conversion.managed);
}

static void copy_back(PlannedValue *value)
{
    const ValueDirectives *directives = &value->conversion.directives;
    if (directives->is_out && directives->is_byref) {
        if (directives->is_in)
            site_release_native(&value->site);
        site_allocate_native(&value->site);
    }
    if (directives->is_out)
        site_to_native(&value->site);
}

static void call_method(MarshalPlan *plan)
{
    IlBuilder *il = plan->il;
    bool has_this = plan->call.signature->has_this;
    if (has_this)
        il_load_argument(il, 1);
    for (uint32_t i = 0; i < plan->count; i++)
        pass_argument(il, &plan->parameters[i]);
    il_method(il, has_this ? IL_CALLVIRT : IL_CALL, plan->call.method);
}

static void return_result(MarshalPlan *plan, CallbackFrame *frame)
{
    PlannedValue *result = &plan->result;
    open_site(plan, result, il_new_local(plan->il, result->conversion.native));
    place_end_store(plan->il, result->site.managed, result->conversion.managed);
    site_allocate_native(&result->site);
    site_to_native(&result->site);
    place_load(plan->il, result->site.native, result->conversion.native);
    callback_frame_store_result(frame);
}

void marshal_emit_callback(MarshalPlan *plan)
{
    CallbackFrame frame = callback_frame_open(plan->il, plan->result.conversion.native);
    for (uint32_t i = 0; i < plan->count; i++)
        receive_argument(plan, &frame, &plan->parameters[i]);
    marshal_connect_sizes(plan);
    for (uint32_t i = 0; i < plan->count; i++)
        convert_argument(&plan->parameters[i]);
    call_method(plan);
    if (plan->has_result)
        return_result(plan, &frame);
    for (uint32_t i = 0; i < plan->count; i++)
        copy_back(&plan->parameters[i]);
    for (uint32_t i = 0; i < plan->count; i++)
        site_release_managed(&plan->parameters[i].site);
    if (plan->has_result)
        site_release_managed(&plan->result.site);
    il_op(plan->il, IL_RET);
}
