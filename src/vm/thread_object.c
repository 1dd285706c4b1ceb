/* The tie between a thread and its System.Threading.Thread. */
#include "vm/thread.h"

#include "gc/handles.h"
#include "vm/objects.h"

#include "vm/thread_known.def"

enum { PRIORITY_NORMAL = 2 };

void thread_bind_object(Thread *thread, Object *object)
{
    thread->object_handle = gc_handle_new(GC_HANDLE_WEAK_RESURRECTING, object);
    OBJECT_FIELD(Thread *, object, &FIELD_THREAD_NATIVE) = thread;
    OBJECT_FIELD(int32_t, object, &FIELD_THREAD_PRIORITY) = PRIORITY_NORMAL;
    OBJECT_FIELD(int32_t, object, &FIELD_THREAD_ID) = thread->mutator.managed_id;
}

Object *thread_object(Thread *self, Error *err)
{
    if (self->object)
        return self->object;
    Object *object = object_new(self, known_type(&TYPE_THREAD), err);
    if (!object)
        return NULL;
    thread_retain(self);
    thread_bind_object(self, object);
    self->object = object;
    return object;
}

Thread *thread_from_object(Object *object)
{
    return OBJECT_FIELD(Thread *, object, &FIELD_THREAD_NATIVE);
}

void thread_retire_object(Thread *self)
{
    if (self->object)
        OBJECT_FIELD(bool, self->object, &FIELD_THREAD_IS_DEAD) = true;
    self->object = NULL;
}
