/* interop/directives.h: what metadata says about how values cross to native code (ECMA-335 II.22.17, II.23.4).
 * Nothing here loads a type or fails: a malformed descriptor reads as zeros.
 * Threads: any, in either mode. */
#pragma once

#include "types/field.h"
#include "types/method.h"

/* The values of UnmanagedType that we tell apart. */
typedef enum NativeType {
    NATIVE_UNSPECIFIED = 0,
    NATIVE_BOOL = 0x02,
    NATIVE_I1 = 0x03,
    NATIVE_U1 = 0x04,
    NATIVE_I2 = 0x05,
    NATIVE_U2 = 0x06,
    NATIVE_ANSI_STRING = 0x14,
    NATIVE_WIDE_STRING = 0x15,
    NATIVE_PLATFORM_STRING = 0x16,
    NATIVE_FIXED_STRING = 0x17,
    NATIVE_FIXED_ARRAY = 0x1E,
    NATIVE_ARRAY = 0x2A,
    NATIVE_STRUCT_POINTER = 0x2B,
    NATIVE_CUSTOM = 0x2C,
    NATIVE_UTF8_STRING = 0x30,
} NativeType;

/* For one parameter, result or field. */
typedef struct ValueDirectives {
    uint8_t native_type;  /* a NativeType */
    uint8_t element_type; /* the same for the elements of an array */
    uint32_t fixed_count; /* the length of a string or an array that lies inside a struct */
    bool is_in;
    bool is_out;
    bool is_unicode;
    bool is_unconverted; /* the assembly has DisableRuntimeMarshalling */
} ValueDirectives;

/* For a P/Invoke, a delegate's Invoke or an [UnmanagedCallersOnly] method. */
typedef struct CallDirectives {
    Method *method;
    bool is_unicode;
    bool is_unconverted;
    bool sets_last_error;
} CallDirectives;

CallDirectives directives_of_import(Method *method);
CallDirectives directives_of_delegate(Method *invoke);

/* Position 0 is the result, and the parameters count from 1. */
ValueDirectives directives_of_parameter(const CallDirectives *call, uint32_t position);
ValueDirectives directives_of_field(const Field *field);
ValueDirectives directives_of_element(ValueDirectives array);
