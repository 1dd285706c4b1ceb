#include "interop/marshal_plan.h"

#include "interop/native_layout.h"

static const char incompatible[] = "Method's type signature is not PInvoke compatible.";

static bool refuse(Error *err, const char *reason)
{
    return error_set(err, ERR_MARSHAL_DIRECTIVE, "%s", reason);
}

/* Adds to a refusal which value it concerns. */
static bool blame(uint32_t position, Error *err)
{
    if (err->kind != ERR_MARSHAL_DIRECTIVE)
        return false;
    char reason[sizeof err->message];
    memcpy(reason, err->message, sizeof reason);
    if (position == 0)
        return error_set(err, ERR_MARSHAL_DIRECTIVE, "Cannot marshal 'return value': %s", reason);
    return error_set(err, ERR_MARSHAL_DIRECTIVE, "Cannot marshal 'parameter #%u': %s", position, reason);
}

/* The second test spares most structs their native layout. */
static bool check_unconverted_struct(Type *type, Error *err)
{
    if (type->has_auto_layout)
        return refuse(err, native_layout_automatic_refusal);
    if (!type->argument_count && type->alignment <= sizeof(uint64_t))
        return true;
    const NativeLayout *layout = native_layout(type, err);
    if (layout && (layout->is_vector || type_nullable_argument(type)))
        return refuse(err, native_layout_generic_refusal);
    return layout && (!layout->holds_int128 || refuse(err, native_layout_int128_refusal));
}

static bool plan_unconverted(Conversion *conversion, Type *type, Error *err)
{
    if (!type_load(type, LOAD_BASES, err) || !type_load(type, LOAD_LAYOUT, err))
        return false;
    if (type_holds_pointers(type))
        return refuse(err, "Cannot marshal managed types when the runtime marshalling system is disabled.");
    if (type->storage == STORAGE_STRUCT && !check_unconverted_struct(type, err))
        return false;
    *conversion = conversion_of_bits(type);
    conversion->directives.is_in = true;
    return true;
}

/* What cannot be updated in place goes in, whatever the attributes say. */
static void settle_directions(Conversion *conversion)
{
    ValueDirectives *directives = &conversion->directives;
    if (directives->is_byref)
        return;
    directives->is_out &= conversion_updates_object(conversion);
    directives->is_in |= !directives->is_out;
}

/* A callback can use the caller's memory for a byref whose bits need no converting. */
static void pass_pointer_through(Conversion *conversion, Type *byref)
{
    *conversion = conversion_of_bits(type_primitive(ELEMENT_I));
    conversion->managed = byref;
    conversion->directives.is_in = true;
}

static bool plan_parameter(const MarshalPlan *plan, uint32_t index, Error *err)
{
    Conversion *conversion = &plan->parameters[index].conversion;
    Type *type = plan->call.signature->parameters[index];
    if (plan->call.is_unconverted)
        return plan_unconverted(conversion, type, err);
    ValueDirectives directives = directives_of_parameter(&plan->call, index + 1);
    directives.is_byref = type->element == ELEMENT_BYREF;
    if (directives.is_byref && !directives.is_in && !directives.is_out)
        directives.is_in = directives.is_out = true;
    if (!conversion_choose(directives.is_byref ? type->target : type, directives, conversion, err))
        return false;
    settle_directions(conversion);
    if (!plan->call.is_callback && conversion_try_pinning(conversion, type))
        return true;
    if (directives.is_byref && conversion_keeps_bits(conversion))
        pass_pointer_through(conversion, type);
    bool makes_array = directives.is_byref || directives.is_callback;
    if (makes_array && directives.has_size_parameter && directives.size_parameter >= plan->count)
        return refuse(err, "Array size control parameter index is out of range.");
    return true;
}

static bool plan_result(MarshalPlan *plan, Error *err)
{
    Type *type = plan->call.signature->return_type;
    Conversion *conversion = &plan->result.conversion;
    plan->has_result = type->storage != STORAGE_VOID;
    if (!plan->has_result) {
        *conversion = conversion_of_bits(type);
        return true;
    }
    if (plan->call.is_unconverted)
        return plan_unconverted(conversion, type, err) || blame(0, err);
    ValueDirectives directives = directives_of_parameter(&plan->call, 0);
    directives.is_in = false;
    directives.is_out = true;
    if (!conversion_choose(type, directives, conversion, err))
        return blame(0, err);
    return directives.native_type != NATIVE_CURRENCY || refuse(err, incompatible);
}

static bool check_call(const CallDirectives *call, Error *err)
{
    if (call->signature->call_kind == CALL_KIND_VARARG)
        return error_set(err, ERR_INVALID_PROGRAM, "Vararg calling convention not supported.");
    if (call->passes_locale && call->locale_position > call->signature->parameter_count)
        return error_set(err, ERR_INDEX_OUT_OF_RANGE,
                         "The value of the LCID conversion attribute must not exceed the number of parameters.");
    if (!call->is_unconverted)
        return true;
    if (call->sets_last_error)
        return refuse(err, "Setting SetLastError to 'true' is not supported when runtime marshalling is disabled.");
    if (call->checks_status)
        return refuse(
            err, "Setting PreserveSig to false for a P/Invoke is not supported when runtime marshalling is disabled.");
    return !call->passes_locale ||
           refuse(err, "The LCIDConversionAttribute is not supported when runtime marshalling is disabled.");
}

MarshalPlan *marshal_plan(IlBuilder *il, const CallDirectives *call, Error *err)
{
    MarshalPlan *plan = ARENA_NEW(&il->arena, MarshalPlan);
    *plan = (MarshalPlan){.il = il, .call = *call, .count = call->signature->parameter_count};
    plan->parameters = ARENA_ARRAY(&il->arena, PlannedValue, plan->count);
    if (!check_call(call, err))
        return NULL;
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!plan_parameter(plan, i, err)) {
            blame(i + 1, err);
            return NULL;
        }
    }
    return plan_result(plan, err) ? plan : NULL;
}

static bool is_unchanged(const Conversion *conversion)
{
    return conversion_keeps_bits(conversion) && conversion->native == conversion->managed;
}

bool marshal_plan_is_trivial(const MarshalPlan *plan)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!is_unchanged(&plan->parameters[i].conversion))
            return false;
    }
    const CallDirectives *call = &plan->call;
    return is_unchanged(&plan->result.conversion) && !call->sets_last_error && !call->checks_status &&
           !call->passes_locale;
}

Type *marshal_native_type(const PlannedValue *value)
{
    return value->conversion.directives.is_byref ? type_primitive(ELEMENT_I) : value->conversion.native;
}

static bool is_integer(const Type *type)
{
    return (type->storage >= STORAGE_I1 && type->storage <= STORAGE_U8) || type->element == ELEMENT_I ||
           type->element == ELEMENT_U;
}

/* An integer is never converted, so it can be read where it arrived, at any time. */
void marshal_connect_sizes(MarshalPlan *plan)
{
    for (PlannedValue *array = plan->parameters; array < plan->parameters + plan->count; array++) {
        uint32_t index = array->conversion.directives.size_parameter;
        if (!array->conversion.directives.has_size_parameter || index >= plan->count)
            continue;
        const Site *source = &plan->parameters[index].site;
        Type *declared = plan->call.signature->parameters[index];
        bool is_byref = declared->element == ELEMENT_BYREF;
        Type *type = is_byref ? declared->target : declared;
        if (!is_integer(type) || plan->parameters[index].conversion.directives.is_byref)
            continue;
        IlPlace place = plan->call.is_callback ? source->native : source->managed;
        array->site.size = is_byref ? place_through(place, 0) : place;
        array->site.size_type = type;
    }
}

bool marshal_emit_failure(IlBuilder *il, Error *err)
{
    if (err->kind != ERR_MARSHAL_DIRECTIVE)
        return false;
    il_throw_error(il, err->kind, err->message);
    error_clear(err);
    return true;
}
