/* Whether a method may use what its tokens name. As in .NET, a violated constraint stops the method from compiling,
 * and a denied access throws only when the instruction is reached. */
#include "jit/import/importer.h"
#include "types/access.h"
#include "types/assembly.h"
#include "types/cast.h"

static bool throw_if_denied(Importer *im, bool is_allowed)
{
    ErrorKind kind = im->err->kind;
    if (is_allowed || (kind != ERR_TYPE_ACCESS && kind != ERR_METHOD_ACCESS && kind != ERR_FIELD_ACCESS))
        return is_allowed;
    const char *message = loader_string(im->request->method->loader, im->err->message);
    error_clear(im->err);
    lower_throw_message(im, kind, message);
    return true;
}

/* What a synthetic method names has come through reflection, which checks constraints, or from the runtime. */
static bool meets_constraints(const Method *body, Type *type, Method *method, Error *err)
{
    if (body->synthetic || module_is_prechecked(body->module))
        return true;
    if (!cast_check_all_constraints(type, err))
        return false;
    if (!method || !method->argument_count || method->is_open)
        return true;
    for (uint32_t i = 0; i < method->argument_count; i++) {
        if (!cast_check_all_constraints(method->arguments[i], err))
            return false;
    }
    return cast_check_method_constraints(method, err);
}

/* The others only copy or measure values, which a compiler may do with types that its user cannot name. */
static bool needs_visible_type(IlOpcode opcode)
{
    return opcode == IL_BOX || opcode == IL_UNBOX || opcode == IL_UNBOX_ANY || opcode == IL_CASTCLASS ||
           opcode == IL_ISINST || opcode == IL_NEWARR || opcode == IL_MKREFANY;
}

bool permit_type(Importer *im, IlOpcode opcode, Type *type)
{
    Method *body = im->unit->body;
    return meets_constraints(body, type, NULL, im->err) &&
           (!needs_visible_type(opcode) || throw_if_denied(im, access_check_type(body, type, im->err)));
}

bool permit_method(Importer *im, Method *method)
{
    Method *body = im->unit->body;
    if (method->owner->is_open) {
        fail_open(im, method->owner);
        return false;
    }
    return meets_constraints(body, method->owner, method, im->err) &&
           throw_if_denied(im, access_check_method(body, method, im->err));
}

bool permit_field(Importer *im, Field *field)
{
    Method *body = im->unit->body;
    return meets_constraints(body, field->owner, NULL, im->err) &&
           throw_if_denied(im, access_check_field(body, field, im->err));
}
