#include "interop/com_wrappers.h"

#include "gc/handles.h"
#include "types/field.h"
#include "types/known.h"
#include "vm/call.h"

#include "interop/com_wrappers_known.def"

#define STATUS_OK 0U
#define STATUS_NO_INTERFACE 0x80004002U
#define STATUS_NULL_POINTER 0x80004003U
#define STATUS_OBJECT_IS_GONE 0x80131382U

/* The counts share a word: COM's below, then a mark that the object has died, then the trackers'. */
#define COM_COUNT_MASK UINT64_C(0x7FFFFFFF)
#define TRACKER_REFERENCE (UINT64_C(1) << 32)
#define FLAG_PEGGED 0x80000000U

/* Interface pointers lie in aligned blocks, each of which starts with the address of its wrapper. */
enum { DISPATCH_BLOCK_SIZE = 64 };

/* CustomQueryInterfaceResult. */
enum { CUSTOM_HANDLED = 0, CUSTOM_FAILED = 2 };

static uint8_t *wrapper_of(const void *interface)
{
    return *(uint8_t **)((uintptr_t)interface & ~(uintptr_t)(DISPATCH_BLOCK_SIZE - 1));
}

static void *member(uint8_t *wrapper, KnownField *field)
{
    return wrapper + known_field(field)->offset;
}

static _Atomic uint64_t *counts_of(uint8_t *wrapper)
{
    return member(wrapper, &FIELD_WRAPPER_COUNTS);
}

static uint32_t add_reference(void *interface)
{
    return (atomic_fetch_add(counts_of(wrapper_of(interface)), 1) + 1) & COM_COUNT_MASK;
}

/* A release too many is ignored, since it would borrow from the other counts. Returns all that is left. */
static uint64_t count_down(void *interface, uint64_t unit, uint64_t mask)
{
    _Atomic uint64_t *counts = counts_of(wrapper_of(interface));
    uint64_t old = *counts;
    while (old & mask) {
        if (atomic_compare_exchange_weak(counts, &old, old - unit))
            return old - unit;
    }
    return old;
}

static uint32_t release(void *interface)
{
    return count_down(interface, 1, COM_COUNT_MASK) & COM_COUNT_MASK;
}

static void *ask_wrapper(KnownMethod *method, uint8_t *wrapper, const void *id)
{
    uintptr_t found = 0;
    vm_call_top(known_method(method), (uintptr_t[]){(uintptr_t)wrapper, (uintptr_t)id}, &found);
    return (void *)found;
}

/* The runtime's own interfaces come first, then whatever an ICustomQueryInterface says, then the listed ones. */
static uint32_t find_interface(void *interface, const void *id, void **result)
{
    uint8_t *wrapper = wrapper_of(interface);
    *result = ask_wrapper(&METHOD_FIND_STANDARD_INTERFACE, wrapper, id);
    if (!*result) {
        GcHandle handle = *(GcHandle *)member(wrapper, &FIELD_WRAPPER_HOLDER);
        Method *ask_object = known_method(&METHOD_ASK_OBJECT);
        Object *holder = handle ? gc_handle_get(handle) : NULL;
        if (!holder)
            return STATUS_OBJECT_IS_GONE;
        uintptr_t answer = 0;
        vm_call_top(ask_object, (uintptr_t[]){(uintptr_t)holder, (uintptr_t)id, (uintptr_t)result}, &answer);
        if ((int32_t)answer == CUSTOM_HANDLED)
            return STATUS_OK;
        *result = (int32_t)answer == CUSTOM_FAILED ? NULL : ask_wrapper(&METHOD_FIND_LISTED_INTERFACE, wrapper, id);
    }
    if (!*result)
        return STATUS_NO_INTERFACE;
    add_reference(interface);
    return STATUS_OK;
}

static uint32_t query_interface(void *interface, const void *id, void **result)
{
    if (!result)
        return STATUS_NULL_POINTER;
    Thread *self = thread_attach();
    ThreadMode former = thread_switch_mode(self, MODE_MANAGED);
    uint32_t status = find_interface(interface, id, result);
    thread_switch_mode(self, former);
    return status;
}

static uint32_t add_tracker_reference(void *interface)
{
    return (uint32_t)(atomic_fetch_add(counts_of(wrapper_of(interface)), TRACKER_REFERENCE) / TRACKER_REFERENCE + 1);
}

static uint32_t release_tracker_reference(void *interface)
{
    return (uint32_t)(count_down(interface, TRACKER_REFERENCE, ~(TRACKER_REFERENCE - 1)) / TRACKER_REFERENCE);
}

static uint32_t peg(void *interface)
{
    atomic_fetch_or((_Atomic uint32_t *)member(wrapper_of(interface), &FIELD_WRAPPER_FLAGS), FLAG_PEGGED);
    return STATUS_OK;
}

static uint32_t unpeg(void *interface)
{
    atomic_fetch_and((_Atomic uint32_t *)member(wrapper_of(interface), &FIELD_WRAPPER_FLAGS), ~FLAG_PEGGED);
    return STATUS_OK;
}

const ComMethod *com_wrappers_vtable(void)
{
    static const ComMethod vtable[] = {
        (ComMethod)query_interface,
        (ComMethod)add_reference,
        (ComMethod)release,
        (ComMethod)add_tracker_reference,
        (ComMethod)release_tracker_reference,
        (ComMethod)peg,
        (ComMethod)unpeg,
    };
    known_field(&FIELD_HOLDER_WRAPPER);
    known_field(&FIELD_WRAPPER_COUNTS);
    known_field(&FIELD_WRAPPER_FLAGS);
    return vtable;
}

/* Pegging matters only to a collector that asks the tracker manager. Ours does not, so every tracker's reference
 * counts. */
bool com_wrappers_is_rooted(const Object *holder)
{
    uint8_t *wrapper = *(uint8_t **)member((uint8_t *)holder + OBJECT_DATA_OFFSET, &FIELD_HOLDER_WRAPPER);
    uint64_t counts = *counts_of(wrapper);
    return counts & COM_COUNT_MASK || counts >= TRACKER_REFERENCE;
}
