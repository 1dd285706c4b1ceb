/* Hands each IL instruction to the code that imports it. */
#include "jit/import/importer.h"

typedef enum Access { ACCESS_NONE, LOAD_INDIRECT, STORE_INDIRECT, LOAD_ELEMENT, STORE_ELEMENT } Access;

/* The loads and stores whose opcode names the type. */
typedef struct TypedAccess {
    uint8_t access;
    uint8_t element;
} TypedAccess;

#define LOADS(suffix, element) \
    [IL_LDIND_##suffix] = {LOAD_INDIRECT, element}, [IL_LDELEM_##suffix] = {LOAD_ELEMENT, element}
#define BOTH(suffix, element)                                                \
    LOADS(suffix, element), [IL_STIND_##suffix] = {STORE_INDIRECT, element}, \
                            [IL_STELEM_##suffix] = {STORE_ELEMENT, element}

static const TypedAccess typed_accesses[IL_INDEX_COUNT] = {
    BOTH(I1, ELEMENT_I1),  BOTH(I2, ELEMENT_I2),  BOTH(I4, ELEMENT_I4),  BOTH(I8, ELEMENT_I8),
    BOTH(I, ELEMENT_I),    BOTH(R4, ELEMENT_R4),  BOTH(R8, ELEMENT_R8),  BOTH(REF, ELEMENT_OBJECT),
    LOADS(U1, ELEMENT_U1), LOADS(U2, ELEMENT_U2), LOADS(U4, ELEMENT_U4),
};

static Place pop_place(Importer *im)
{
    Place place = place_unchecked(value_as_pointer(im, pop_lazy(im)), 0);
    place.flags |= im->prefixes.is_volatile ? IR_VOLATILE : 0;
    return place;
}

static void store_indirect(Importer *im, Type *type)
{
    Value value = pop(im);
    value_store(im, pop_place(im), type, value);
}

static bool import_typed_access(Importer *im, IlOpcode opcode)
{
    TypedAccess row = typed_accesses[IL_INDEX(opcode)];
    if (row.access == ACCESS_NONE)
        return false;
    Type *type = type_primitive(row.element);
    if (row.access == LOAD_INDIRECT)
        push(im, value_load(im, pop_place(im), type));
    else if (row.access == STORE_INDIRECT)
        store_indirect(im, type);
    else if (row.access == LOAD_ELEMENT)
        import_load_element(im, type);
    else
        import_store_element(im, type);
    return true;
}

static void import_with_type(Importer *im, IlOpcode opcode, Type *type)
{
    switch (opcode) {
    case IL_LDOBJ:
        push(im, value_load(im, pop_place(im), type));
        break;
    case IL_STOBJ:
        store_indirect(im, type);
        break;
    case IL_CPOBJ: {
        Value value = value_load(im, pop_place(im), type);
        value_store(im, pop_place(im), type, value);
        break;
    }
    case IL_INITOBJ:
        lower_default(im, pop_place(im), type);
        break;
    case IL_SIZEOF:
        push_scalar(im, build_integer(im, TY_I32, is_void(type) ? 1 : require_shape(im, type)->size));
        break;
    case IL_BOX:
        push(im, type->is_value_type ? lazy_box(im, pop(im), type) : pop_lazy(im));
        break;
    case IL_UNBOX:
    case IL_UNBOX_ANY:
        import_unbox(im, type, opcode == IL_UNBOX_ANY);
        break;
    case IL_CASTCLASS:
    case IL_ISINST:
        push(im, lower_cast(im, pop_lazy(im), type, opcode == IL_CASTCLASS));
        break;
    case IL_NEWARR:
        import_new_array(im, type);
        break;
    case IL_LDELEM:
        import_load_element(im, type);
        break;
    case IL_STELEM:
        import_store_element(im, type);
        break;
    case IL_LDELEMA:
        import_element_address(im, type);
        break;
    case IL_CONSTRAINED:
        im->prefixes.constrained = type;
        break;
    default:
        import_typed_reference(im, opcode, type);
    }
}

static void import_with_type_token(Importer *im, const IlInstruction *instruction)
{
    Type *type = resolve_type(im->unit->body, instruction->token, im->err);
    if (!type || !permit_type(im, instruction->opcode, type))
        fail(im);
    else if (type->is_open)
        fail_open(im, type);
    else
        import_with_type(im, instruction->opcode, type);
}

static bool import_constant(Importer *im, const IlInstruction *instruction)
{
    IlOpcode opcode = instruction->opcode;
    if (opcode < IL_LDNULL || opcode > IL_LDC_R8)
        return false;
    if (opcode == IL_LDNULL)
        push_scalar(im, build_integer(im, TY_REF, 0));
    else if (opcode <= IL_LDC_I4_8)
        push_scalar(im, build_integer(im, TY_I32, (int)opcode - IL_LDC_I4_0));
    else if (opcode < IL_LDC_I8)
        push_scalar(im, build_integer(im, TY_I32, instruction->integer));
    else if (opcode == IL_LDC_I8)
        push_scalar(im, build_long(im, instruction->integer));
    else if (opcode == IL_LDC_R4)
        push_scalar(im, build_real(im, TY_F32, instruction->float32));
    else
        push_scalar(im, build_real(im, TY_F64, instruction->float64));
    return true;
}

static void import_test(Importer *im, IrCondition condition, uint32_t target)
{
    IrInst *test = lower_null_test(im, pop_lazy(im));
    import_branch(im, condition, test, build_integer(im, test->type, 0), target);
}

static void import_duplicate(Importer *im)
{
    Value value = pop_lazy(im);
    if (value.kind == VALUE_BOX)
        value = value_force(im, value);
    push(im, value);
    push(im, value);
}

static void import_stack_allocation(Importer *im)
{
    if (regions_in_handler(im->unit, im->unit->offset))
        fail_invalid(im, "localloc is inside a handler");
    IrInst *size = convert_number(im, pop_scalar(im), STORAGE_U8);
    /* The runtime's own stubs may leave values there, which this compiler has no trouble with. */
    Method *body = im->unit->body;
    if (stack_depth(im) != 0 && (!body->synthetic || method_is_dynamic(body)))
        fail_invalid(im, "localloc finds other values on the stack");
    IrInst *block = build_unary(im, IR_STACK_ALLOCATE, TY_I64, size);
    block->integer = im->unit->il.init_locals;
    push_scalar(im, block);
}

static void import_block_operation(Importer *im, IlOpcode opcode)
{
    Value size = pop(im);
    Value source = pop(im);
    if (opcode == IL_CPBLK)
        lower_copy_block(im, pop(im), source, size);
    else
        lower_fill_block(im, pop(im), source, size);
}

static bool import_control(Importer *im, const IlInstruction *instruction)
{
    switch (instruction->opcode) {
    case IL_BR:
    case IL_BR_S:
        im->unit->next = instruction->target;
        break;
    case IL_BRTRUE:
    case IL_BRTRUE_S:
        import_test(im, IR_NE, instruction->target);
        break;
    case IL_BRFALSE:
    case IL_BRFALSE_S:
        import_test(im, IR_EQ, instruction->target);
        break;
    case IL_SWITCH:
        import_switch(im, instruction);
        break;
    case IL_RET:
        import_return(im);
        break;
    case IL_LEAVE:
    case IL_LEAVE_S:
        import_leave(im, instruction->target);
        break;
    case IL_ENDFINALLY:
        import_end_finally(im);
        break;
    case IL_ENDFILTER:
        import_end_filter(im);
        break;
    case IL_THROW:
        import_throw(im);
        break;
    case IL_RETHROW:
        import_rethrow(im);
        break;
    default:
        return false;
    }
    return true;
}

static void import_with_method_token(Importer *im, IlOpcode opcode, Token token)
{
    if (opcode == IL_CALL || opcode == IL_CALLVIRT)
        import_call(im, opcode, token);
    else if (opcode == IL_NEWOBJ)
        import_new_object(im, token);
    else if (opcode == IL_JMP)
        import_jump(im, token);
    else
        import_function_pointer(im, token, opcode == IL_LDVIRTFTN);
}

static void import_other(Importer *im, const IlInstruction *instruction)
{
    switch (instruction->opcode) {
    case IL_NOP:
    case IL_BREAK: /* there is no debugger to tell */
        break;
    case IL_DUP:
        import_duplicate(im);
        break;
    case IL_POP:
        pop_lazy(im);
        break;
    case IL_LDSTR:
        import_string(im, instruction->token);
        break;
    case IL_LDTOKEN:
        import_token(im, instruction->token);
        break;
    case IL_CALLI:
        import_indirect_call(im, instruction->token);
        break;
    case IL_LDLEN:
        push_scalar(im, build_extend(im, TY_I64, TY_U32, build_header_read(im, IR_LENGTH, pop_as(im, TY_REF))));
        break;
    case IL_LOCALLOC:
        import_stack_allocation(im);
        break;
    case IL_CPBLK:
    case IL_INITBLK:
        import_block_operation(im, instruction->opcode);
        break;
    case IL_REFANYTYPE:
        import_typed_reference(im, IL_REFANYTYPE, NULL);
        break;
    default:
        fail_invalid(im, "variable argument lists are not supported on this platform");
    }
}

static bool import_prefix(Importer *im, IlOpcode opcode)
{
    im->prefixes.is_tail |= opcode == IL_TAIL;
    im->prefixes.is_volatile |= opcode == IL_VOLATILE;
    im->prefixes.is_unaligned |= opcode == IL_UNALIGNED;
    im->prefixes.is_readonly |= opcode == IL_READONLY;
    return opcode == IL_TAIL || opcode == IL_VOLATILE || opcode == IL_READONLY || opcode == IL_UNALIGNED ||
           opcode == IL_NO;
}

void import_instruction(Importer *im, const IlInstruction *instruction)
{
    IlOpcode opcode = instruction->opcode;
    IlOperand operand = il_op_info(opcode)->operand;
    if (opcode > 0xFF && import_prefix(im, opcode))
        return;
    /* An access that acquires or releases may have to be aligned, so this one is plain, between fences. */
    bool is_fenced = im->prefixes.is_volatile && im->prefixes.is_unaligned;
    if (is_fenced) {
        im->prefixes.is_volatile = false;
        build_leaf(im, IR_FENCE, TY_VOID);
    }
    if (variable_opcodes[IL_INDEX(opcode)].action)
        import_variable(im, instruction);
    else if (operand == OPERAND_METHOD)
        import_with_method_token(im, opcode, instruction->token);
    else if (operand == OPERAND_FIELD)
        import_field(im, opcode, instruction->token);
    else if (operand == OPERAND_TYPE)
        import_with_type_token(im, instruction);
    else if (!import_constant(im, instruction) && !import_control(im, instruction) &&
             !import_arithmetic(im, instruction) && !import_typed_access(im, opcode))
        import_other(im, instruction);
    if (is_fenced)
        build_leaf(im, IR_FENCE, TY_VOID);
    if (opcode != IL_CONSTRAINED)
        im->prefixes = (Prefixes){0};
}
