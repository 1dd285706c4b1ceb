/* Calls through reflection. Each method gets a stub, `object (object target, ByReference *arguments)`, which managed
 * code calls directly: with no C frame between, an exception reaches CoreLib's filter with its whole trace. CoreLib
 * has checked the target and the arguments, and keeps the byrefs reported. */
#include "corelib/bodies.h"
#include "vm/cells.h"
#include "vm/il_builder.h"
#include "vm/objects.h"

#include "corelib/invoke_known.def"

enum { WRAPPER_PARAMETER_COUNT = 4 }; /* target, arguments, signature, is_constructor; the QCall has five */

static Signature *stub_signature(IlBuilder *il)
{
    return il_signature(il, core_types.object, 2, core_types.object, type_primitive(ELEMENT_I));
}

static void load_arguments(IlBuilder *il, const Signature *signature)
{
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        il_load_argument(il, 1);
        il_load_int(il, (int32_t)(i * sizeof(void *)));
        il_op(il, IL_ADD);
        il_field(il, IL_LDFLD, known_field(&FIELD_BY_REFERENCE_VALUE));
        if (signature->parameters[i]->element != ELEMENT_BYREF)
            il_type(il, IL_LDOBJ, signature->parameters[i]);
    }
}

static void dereference(IlBuilder *il, Type *byref)
{
    IlLocal address = il_new_local(il, byref);
    IlLabel is_valid = il_new_label(il);
    il_store(il, address);
    il_load(il, address);
    il_branch(il, IL_BRTRUE, is_valid);
    il_throw_error(il, ERR_NULL_REFERENCE, "The target method returned a null reference.");
    il_mark(il, is_valid);
    il_load(il, address);
    il_type(il, IL_LDOBJ, byref->target);
}

static void box_result(IlBuilder *il, Type *type)
{
    if (type->element == ELEMENT_BYREF) {
        dereference(il, type);
        type = type->target;
    }
    if (type->element == ELEMENT_VOID) {
        il_op(il, IL_LDNULL);
    } else if (type->element == ELEMENT_PTR) {
        il_load_type_object(il, type);
        il_method(il, IL_CALL, known_method(&METHOD_BOX_POINTER));
    } else if (type->element == ELEMENT_FNPTR) {
        il_type(il, IL_BOX, type_primitive(ELEMENT_I));
    } else if (type->is_value_type) {
        il_type(il, IL_BOX, type);
    }
}

static Method *make_stub(Method *method, bool allocates)
{
    const Signature *signature = method->signature;
    IlBuilder il = il_open();
    IlOpcode call = allocates ? IL_NEWOBJ : IL_CALL;
    if (signature->has_this && !allocates) {
        il_load_argument(&il, 0);
        if (method->owner->is_value_type)
            il_type(&il, IL_UNBOX, method->owner);
        else if (method_is_virtual(method))
            call = IL_CALLVIRT;
    }
    load_arguments(&il, signature);
    il_method(&il, call, method);
    box_result(&il, allocates ? method->owner : signature->return_type);
    il_op(&il, IL_RET);
    return il_finish(&il, "InvokeByReflection", stub_signature(&il), NULL);
}

static Cell *find_stub(const Object *signature, bool allocates, Error *err)
{
    Method *method = OBJECT_FIELD(Method *, signature, &FIELD_SIGNATURE_METHOD);
    MethodStub kind = allocates ? METHOD_STUB_CONSTRUCT : METHOD_STUB_INVOKE;
    Method *stub = method_stub(method, kind);
    if (!stub && method_prepare_call(method, err))
        stub = method_publish_stub(method, kind, make_stub(method, allocates));
    return stub ? method_cell(stub) : NULL;
}

static Method *invoke_body(Method *method, MAYBE_UNUSED Error *err)
{
    if (method->signature->parameter_count != WRAPPER_PARAMETER_COUNT)
        return NULL;
    IlBuilder il = il_open();
    il_load_arguments(&il, 0, WRAPPER_PARAMETER_COUNT);
    il_call_c(&il, SOURCE_RUNTIME_CALL, (const void *)find_stub,
              il_signature(&il, type_primitive(ELEMENT_I), 2, core_types.object, type_primitive(ELEMENT_BOOLEAN)));
    il_calli(&il, stub_signature(&il));
    il_op(&il, IL_RET);
    return il_finish_like(&il, method);
}

#include "corelib/invoke.def"
