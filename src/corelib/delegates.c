/* Delegate's entry points, and the rules by which reflection binds a delegate to a method. */
#include "vm/delegates.h"

#include "base/any_case.h"
#include "corelib/entry_points.h"
#include "types/cast.h"
#include "vm/cells.h"
#include "vm/member_objects.h"

#include <string.h>
/* DelegateBindingFlags. */
enum {
    BIND_STATIC_ONLY = 0x1,
    BIND_INSTANCE_ONLY = 0x2,
    BIND_OPEN_ONLY = 0x4,
    BIND_CLOSED_ONLY = 0x8,
    BIND_NEVER_OVER_NULL = 0x10,
    BIND_IGNORE_CASE = 0x20,
    BIND_RELAXED = 0x40,
};

/* A candidate pairing. A failure to load makes every test false, and leaves `err` set. */
typedef struct Binding {
    Handle target;
    Method *method;
    const Signature *invoke;
    uint32_t flags;
    Error *err;
} Binding;

static bool is_assignable(const Binding *binding, Type *source, Type *destination)
{
    return cast_is_assignable(source, destination, binding->err) == CAST_YES;
}

/* Whether a value can be handed on as it is, with no boxing or conversion. */
static bool can_flow(const Binding *binding, Type *source, Type *destination)
{
    if (source == destination)
        return true;
    if (!(binding->flags & BIND_RELAXED))
        return false;
    if (type_is_reference(source) && type_is_reference(destination))
        return is_assignable(binding, source, destination);
    return type_underlying(source) == type_underlying(destination);
}

static bool accepts_target(const Binding *binding)
{
    const Method *method = binding->method;
    bool is_static = method_is_static(method);
    if (binding->flags & BIND_OPEN_ONLY || (is_static && !method->signature->parameter_count))
        return false;
    Type *wanted = is_static ? method->signature->parameters[0] : method->owner;
    if (is_static && !type_is_reference(wanted))
        return false;
    if (!*binding->target)
        return !(binding->flags & BIND_NEVER_OVER_NULL);
    return is_assignable(binding, type_of(*binding->target), wanted);
}

/* An open delegate's first parameter is the method's `this`, if it has one. */
static bool accepts_open(const Binding *binding)
{
    const Method *method = binding->method;
    if (binding->flags & BIND_CLOSED_ONLY || *binding->target)
        return false;
    if (method_is_static(method))
        return true;
    Type *this_type = method_this_type(method, binding->err);
    return this_type && can_flow(binding, binding->invoke->parameters[0], this_type);
}

/* The two lists are aligned at their ends. */
static bool accepts_parameters(const Binding *binding)
{
    const Signature *invoke = binding->invoke;
    const Signature *callee = binding->method->signature;
    for (uint32_t i = 1; i <= MIN(invoke->parameter_count, callee->parameter_count); i++) {
        if (!can_flow(binding, invoke->parameters[invoke->parameter_count - i],
                      callee->parameters[callee->parameter_count - i]))
            return false;
    }
    return can_flow(binding, callee->return_type, invoke->return_type);
}

/* False with `err` clear if the method does not fit. */
static bool try_bind(Handle delegate, Handle target, Method *method, uint32_t flags, Error *err)
{
    bool is_static = method_is_static(method);
    if (flags & (is_static ? BIND_INSTANCE_ONLY : BIND_STATIC_ONLY))
        return false;
    Method *invoke = delegate_invoke_method(type_of(*delegate), err);
    if (!invoke || !method_signature(method, err))
        return false;
    Binding binding = {target, method, invoke->signature, flags, err};
    uint32_t argument_count = method->signature->parameter_count + !is_static;
    if (argument_count == binding.invoke->parameter_count)
        return accepts_open(&binding) && accepts_parameters(&binding) && delegate_bind_open(delegate, method, err);
    return argument_count == binding.invoke->parameter_count + 1 && accepts_target(&binding) &&
           accepts_parameters(&binding) && delegate_bind_closed(delegate, target, method, err);
}

static WideBool bind_to_method(ObjectHandleOnStack delegate, ObjectHandleOnStack target, Method *method,
                               MAYBE_UNUSED QCallTypeHandle owner, uint32_t flags, Error *err)
{
    if (method->is_open)
        return error_set(err, ERR_INVALID_OPERATION, OPEN_METHOD_MESSAGE);
    return try_bind(delegate.slot, target.slot, method, flags, err);
}

static bool has_name(const Method *method, const char *name, uint32_t flags)
{
    return (flags & BIND_IGNORE_CASE ? any_case_compare : strcmp)(method->name, name) == 0;
}

static WideBool bind_to_name(ObjectHandleOnStack delegate, ObjectHandleOnStack target, QCallTypeHandle owner,
                             const char *name, uint32_t flags, Error *err)
{
    for (Type *type = qcall_type(owner); type; type = type_parent(type)) {
        for (uint32_t i = 0; i < type_method_count(type); i++) {
            Method *method = type_method_at(type, i);
            if (has_name(method, name, flags) && !method->is_open &&
                try_bind(delegate.slot, target.slot, method, flags, err))
                return true;
            if (err->kind != ERR_NONE)
                return false;
        }
    }
    return false;
}

static bool construct(ObjectHandleOnStack delegate, ObjectHandleOnStack target, Cell *function, Error *err)
{
    return delegate_construct(delegate.slot, target.slot, function, err);
}

static void find_method(ObjectHandleOnStack delegate, ObjectHandleOnStack result, Error *err)
{
    Method *method = delegate_method(stack_handle_get(delegate), err);
    if (method)
        stack_handle_set(result, method_object(thread_self(), method, err));
}

static WideBool have_one_method(ObjectHandleOnStack left, ObjectHandleOnStack right, Error *err)
{
    Method *method = delegate_method(stack_handle_get(left), err);
    return method && method == delegate_method(stack_handle_get(right), err);
}

static bool prepare(ObjectHandleOnStack delegate, Error *err)
{
    if (!stack_handle_get(delegate))
        return true;
    Method *method = delegate_method(stack_handle_get(delegate), err);
    return method && (!method_has_body(method) || method_compile(method, err));
}

#include "corelib/delegates.def"
