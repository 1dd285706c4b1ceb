/* vm/delegates.h: the insides of delegates. Invoke calls the cell in `_methodPtr` with `_target` and its arguments.
 *
 *   kind             _target              _methodPtr                  _methodPtrAux       _invocationCount
 *   closed           the first argument   the method's cell           0                   0
 *   open             the delegate         a thunk that drops it       the method's cell   0
 *   open virtual     the delegate         the same                    its dispatch cell   the Method
 *   multicast        the delegate         a loop over the list        the Invoke method   the length of the list
 *   native function  the delegate         a marshalling stub          the function        -1
 *
 * CoreLib combines and compares delegates itself, and relies on these shapes.
 * Threads: in MODE_MANAGED, unless a function takes no object. */
#pragma once

#include "abi/cell.h"
#include "types/field.h"
#include "types/method.h"
#include "vm/roots.h"

/* The Invoke method of a delegate type, with its signature loaded. */
MAY_GC Method *delegate_invoke_method(Type *type, Error *err);

/* What a delegate's constructor does. `target` holds an object or null. */
MAY_GC MUST_USE bool delegate_construct(Handle delegate, Handle target, Cell *function, Error *err);

/* Points a blank delegate at `method`, whose signature the caller has checked. A closed one is bound to the target's
 * override of a virtual method, and an open one dispatches at each call. */
MAY_GC MUST_USE bool delegate_bind_closed(Handle delegate, Handle target, Method *method, Error *err);
MAY_GC MUST_USE bool delegate_bind_open(Handle delegate, Method *method, Error *err);
/* `thunk` takes the delegate and the arguments of Invoke. */
void delegate_bind_native(Object *delegate, Method *thunk, const void *function);

/* The field that holds that function, for the thunk to read. */
Field *delegate_native_function_field(void);
/* The native function that the delegate stands for, or null. */
const void *delegate_native_function(const Object *delegate);
/* The method that it calls; for a multicast or native one, its own Invoke. */
MAY_GC Method *delegate_method(const Object *delegate, Error *err);

/* What an open and a multicast delegate of this type have in `_methodPtr`. These work in either mode. */
MAY_GC Cell *delegate_open_thunk(Type *type, Error *err);
MAY_GC Cell *delegate_multicast_thunk(Type *type, Error *err);

/* The stand-in for a method of a delegate type that the runtime must implement. */
MAY_GC Method *delegate_runtime_body(Method *method, Error *err);
