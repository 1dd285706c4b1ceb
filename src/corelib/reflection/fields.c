/* corelib/reflection/fields.c: what reflection asks about a field. */
#include "corelib/reflection/results.h"
#include "types/loader.h"
#include "vm/statics.h"

static uint32_t get_attributes(const Field *field)
{
    return field->attributes;
}

static uint32_t get_token(const Field *field)
{
    return field->token;
}

static const char *get_name(const Field *field)
{
    return field->name;
}

static uintptr_t get_owner(const Field *field, Error *err)
{
    return result_type_handle(field->owner, err);
}

/* Each instantiation has fields of its own. */
static bool is_shared(void)
{
    return false;
}

static Field *get_exact(Field *field)
{
    return field;
}

/* Only a collectible loader has an object. */
static Object *get_loader_object(const Field *field)
{
    return loader_key(field->owner->loader);
}

/* Whether CoreLib may keep the offset or address and go there itself. It would take a static struct for a box. */
static bool has_fixed_place(const Object *info, Error *err)
{
    Field *field = field_from_object(info);
    if (field->kind != FIELD_KIND_STATIC)
        return field->kind == FIELD_KIND_INSTANCE;
    return field_load(field, err) && field->storage != STORAGE_STRUCT;
}

static uint32_t get_offset(const Object *info, Error *err)
{
    Field *field = field_from_object(info);
    return field_load(field, err) ? field->offset : 0;
}

static void *get_static_address(const Object *info, Error *err)
{
    return statics_field_address(thread_self(), field_from_object(info), err);
}

static void get_instance_address(Field *field, ObjectHandleOnStack instance, ByteRefOnStack result, Error *err)
{
    if (field_load(field, err))
        *result.slot = object_data(stack_handle_get(instance)) + field->offset;
}

static WideBool get_initial_data(Field *field, void **address, uint32_t *size, Error *err)
{
    if (!field || field->kind != FIELD_KIND_RVA)
        return false;
    Type *type = field_type(field, err);
    if (!type || !type_load(type, LOAD_LAYOUT, err))
        return false;
    *size = type->size;
    *address = field_rva_data(field, err);
    return *address != NULL;
}

#include "corelib/reflection/fields.def"
