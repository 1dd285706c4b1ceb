/* interop/directives.h: what metadata says about how values cross to native code (ECMA-335 II.22.17, II.23.4).
 * Nothing here loads a type or fails: a malformed descriptor reads as zeros.
 * Threads: any, in either mode. */
#pragma once

#include "types/field.h"
#include "types/method.h"

/* The values of UnmanagedType that mean something on Linux. */
typedef enum NativeType {
    NATIVE_DEFAULT = 0,
    NATIVE_BOOL = 0x02,
    NATIVE_I1 = 0x03,
    NATIVE_U1 = 0x04,
    NATIVE_I2 = 0x05,
    NATIVE_U2 = 0x06,
    NATIVE_I4 = 0x07,
    NATIVE_U4 = 0x08,
    NATIVE_I8 = 0x09,
    NATIVE_U8 = 0x0A,
    NATIVE_R4 = 0x0B,
    NATIVE_R8 = 0x0C,
    NATIVE_CURRENCY = 0x0F,
    NATIVE_BSTR = 0x13,
    NATIVE_LPSTR = 0x14,
    NATIVE_LPWSTR = 0x15,
    NATIVE_LPTSTR = 0x16,
    NATIVE_FIXED_STRING = 0x17,
    NATIVE_STRUCT = 0x1B,
    NATIVE_FIXED_ARRAY = 0x1E,
    NATIVE_INT = 0x1F,
    NATIVE_UINT = 0x20,
    NATIVE_ANSI_BSTR = 0x23,
    NATIVE_TBSTR = 0x24,
    NATIVE_FUNCTION = 0x26,
    NATIVE_AS_ANY = 0x28,
    NATIVE_ARRAY = 0x2A,
    NATIVE_LPSTRUCT = 0x2B,
    NATIVE_CUSTOM = 0x2C,
    NATIVE_ERROR = 0x2D,
    NATIVE_UTF8 = 0x30,
} NativeType;

/* Where a value stands. They are bits, so that a rule can name several. */
typedef enum Role { ROLE_PARAMETER = 1, ROLE_RESULT = 2, ROLE_FIELD = 4, ROLE_ELEMENT = 8 } Role;

typedef struct ValueDirectives {
    Role role;
    uint8_t native_type;  /* a NativeType */
    uint8_t element_type; /* the same for the elements of an array */
    bool has_size_constant;
    bool has_size_parameter;
    uint32_t size_constant;
    uint32_t size_parameter; /* counts from 0 */
    Bytes marshaler;         /* the name of an ICustomMarshaler, and its cookie */
    Bytes cookie;
    Module *module; /* that declares the value */
    bool is_in;
    bool is_out;
    bool is_byref;
    bool is_callback; /* native code is the caller */
    bool is_unicode;
} ValueDirectives;

/* For a P/Invoke, a delegate's Invoke, an [UnmanagedCallersOnly] method or a `calli`. */
typedef struct CallDirectives {
    Method *method; /* null for a `calli` */
    const Signature *signature;
    bool is_callback;
    bool is_unicode;
    bool is_unconverted; /* the assembly has DisableRuntimeMarshalling */
    bool sets_last_error;
    bool checks_status; /* PreserveSig is false */
    bool passes_locale; /* LCIDConversion: the current culture's id is inserted at `locale_position` */
    uint32_t locale_position;
} CallDirectives;

/* A method's signature is loaded. */
CallDirectives directives_of_method(Method *method);
CallDirectives directives_of_import(Method *method);
CallDirectives directives_of_delegate(Method *invoke);

/* Position 0 is the result, and the parameters count from 1. */
ValueDirectives directives_of_parameter(const CallDirectives *call, uint32_t position);
ValueDirectives directives_of_field(const Field *field);
ValueDirectives directives_of_element(const ValueDirectives *array);
