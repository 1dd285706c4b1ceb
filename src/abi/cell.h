/* abi/cell.h: every managed call goes through a cell, so that code is redirected without being patched.
 * The caller puts the cell's address in the cell register and calls `cell->code`. A managed function pointer, as
 * `ldftn` yields and delegates hold, is the address of a cell.
 *
 *   kind of cell      code                                        data
 *   method            the compiling stub, then the best code      the Method
 *   unboxing          adds 8 to `this`, continues through data    the method's cell
 *   dispatch          looks this cell up in the receiver's cache  the declared interface or generic virtual Method
 *   unresolved slot   fills the receiver's vtable slot            the slot number
 *
 * Invariants:
 *  - Cells live in the process space and never move.
 *  - A method's cell never returns to the compiling stub, and compiled code ignores the cell register.
 *  - MethodTable.vtable points at LowPointers to cells, one for each virtual slot. The entry before the first points
 *    at the type's dispatch cache. */
#pragma once

#include "abi/spaces.h"

typedef struct Cell {
    _Atomic(const void *) code;
    void *data;
} Cell;
