#include "vm/context_wait.h"

#include "metadata/blob.h"
#include "types/type.h"
#include "vm/call.h"
#include "vm/objects.h"

#include "vm/context_wait_known.def"

static Object *context_of(const Thread *self)
{
    return self->object ? object_get_reference(self->object, &FIELD_THREAD_CONTEXT) : NULL;
}

Waitable *context_wait_event(Thread *self)
{
    Object *context = context_of(self);
    return context && OBJECT_FIELD(bool, context, &FIELD_CONTEXT_SEES_WAITS) ? wait_new_event(true, false) : NULL;
}

bool context_wait(Thread *self, Waitable *event, int32_t timeout, Error *err)
{
    Method *wait = known_method(&METHOD_CONTEXT_WAIT);
    Array *handles = array_new_of(self, type_primitive(ELEMENT_I), 1, err);
    if (!handles)
        return false;
    *(Waitable **)(handles + 1) = event;
    uintptr_t arguments[] = {(uintptr_t)context_of(self), (uintptr_t)handles, false, (uintptr_t)timeout};
    uintptr_t result = 0;
    return vm_call(wait, arguments, &result, err) && (int32_t)result == WAIT_SIGNALED;
}
