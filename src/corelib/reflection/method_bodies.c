/* corelib/reflection/method_bodies.c: a method's IL, clauses and locals as objects. */
#include "corelib/reflection/results.h"
#include "metadata/blob.h"
#include "metadata/il_body.h"

#include "corelib/reflection/known.def"

/* Gives the body a new array in `field`. */
static Array *add_array(Handle body, KnownField *field, Type *element, size_t length, Error *err)
{
    Array *array = array_new_of(thread_self(), element, (intptr_t)length, err);
    if (array)
        object_set_reference(handle_get(body), field, array);
    return array;
}

/* Puts a new object in the array that `field` holds. */
static Object *add_element(Handle body, KnownField *field, Type *type, uint32_t index, Error *err)
{
    Object *element = object_new(thread_self(), type, err);
    if (element)
        array_set_reference((Array *)object_get_reference(handle_get(body), field), index, element);
    return element;
}

static bool add_code(Handle body, const IlBody *il, Error *err)
{
    Array *code = add_array(body, &FIELD_BODY_CODE, type_primitive(ELEMENT_U1), il->code.size, err);
    if (!code)
        return false;
    memcpy(array_data(code), il->code.data, il->code.size);
    OBJECT_FIELD(Token, handle_get(body), &FIELD_BODY_LOCALS_TOKEN) = il->locals_token;
    OBJECT_FIELD(int32_t, handle_get(body), &FIELD_BODY_MAX_STACK) = il->max_stack;
    OBJECT_FIELD(bool, handle_get(body), &FIELD_BODY_INIT_LOCALS) = il->init_locals;
    return true;
}

static void fill_clause(Object *object, const IlClause *clause)
{
    OBJECT_FIELD(uint32_t, object, &FIELD_CLAUSE_KIND) = clause->kind;
    OBJECT_FIELD(uint32_t, object, &FIELD_CLAUSE_TRY_OFFSET) = clause->try_offset;
    OBJECT_FIELD(uint32_t, object, &FIELD_CLAUSE_TRY_LENGTH) = clause->try_length;
    OBJECT_FIELD(uint32_t, object, &FIELD_CLAUSE_HANDLER_OFFSET) = clause->handler_offset;
    OBJECT_FIELD(uint32_t, object, &FIELD_CLAUSE_HANDLER_LENGTH) = clause->handler_length;
    if (clause->kind == IL_CLAUSE_FILTER)
        OBJECT_FIELD(uint32_t, object, &FIELD_CLAUSE_FILTER_OFFSET) = clause->filter_offset;
    else
        OBJECT_FIELD(Token, object, &FIELD_CLAUSE_CLASS_TOKEN) = clause->class_token;
}

static bool add_clauses(Handle body, const IlBody *il, Error *err)
{
    Type *clause_type = known_type(&TYPE_CLAUSE);
    if (!add_array(body, &FIELD_BODY_CLAUSES, clause_type, il->clause_count, err))
        return false;
    for (uint32_t index = 0; index < il->clause_count; index++) {
        Object *clause = add_element(body, &FIELD_BODY_CLAUSES, clause_type, index, err);
        if (!clause)
            return false;
        object_set_reference(clause, &FIELD_CLAUSE_BODY, handle_get(body));
        fill_clause(clause, &il->clauses[index]);
    }
    return true;
}

static bool add_locals(Handle body, const LocalList *locals, Error *err)
{
    Type *local_type = known_type(&TYPE_LOCAL);
    if (!add_array(body, &FIELD_BODY_LOCALS, local_type, locals->count, err))
        return false;
    for (uint32_t index = 0; index < locals->count; index++) {
        const Object *type = type_object(thread_self(), locals->items[index].type, err);
        Object *local = type ? add_element(body, &FIELD_BODY_LOCALS, local_type, index, err) : NULL;
        if (!local)
            return false;
        object_set_reference(local, &FIELD_LOCAL_TYPE, type);
        OBJECT_FIELD(uint32_t, local, &FIELD_LOCAL_INDEX) = index;
        OBJECT_FIELD(bool, local, &FIELD_LOCAL_IS_PINNED) = locals->items[index].is_pinned;
    }
    return true;
}

static bool describe_body(Arena *scratch, Method *method, Handle body, Error *err)
{
    IlBody il;
    LocalList locals;
    if (!method_body(method, scratch, &il, err) || !method_locals(method, &il, scratch, &locals, err))
        return false;
    *body = object_new(thread_self(), known_type(&TYPE_BODY), err);
    return *body && add_code(body, &il, err) && add_clauses(body, &il, err) && add_locals(body, &locals, err);
}

static void get_body(Method *method, MAYBE_UNUSED QCallTypeHandle owner, ObjectHandleOnStack result, Error *err)
{
    if (!method->token || !method_has_body(method))
        return;
    Arena scratch = arena_open();
    describe_body(&scratch, method, result.slot, err);
    arena_close(&scratch);
}

#include "corelib/reflection/method_bodies.def"
