/* The generator writes IR as text. Functions that make a value return its number. */
#include "random_ir.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define STRUCT_SHAPE "{32/8 i32@0 i16@4 u8@6 i8@7 i64@8 f64@16 f32@24 i32@28}"

enum { INTS = 0, BYTE = 4, SHORT, LONGS, ARRAYS = 8, OBJECTS = 10, POINTER = 12, STRUCTS, FUEL = 16, FLAG, COUNTERS };
enum { MAX_DEPTH = 3, MAX_LABELS = 8, LOCAL_COUNT = COUNTERS + MAX_DEPTH };

typedef struct Generator {
    Text code;
    Text handlers;
    uint64_t state;
    int values;
    int blocks;
    int handler;
    int handler_count;
    int depth;
    int labels[MAX_LABELS];
    int label_count;
    bool is_tame; /* few addresses escape and few checks fail, so that more is optimized and more of it runs */
} Generator;

static int pick(Generator *g, int limit)
{
    return (int)random_below(&g->state, (uint32_t)limit);
}

#define ONE_OF(g, ...) ((const char *[]){__VA_ARGS__}[pick(g, COUNT_OF(((const char *[]){__VA_ARGS__})))])

int64_t random_integer(uint64_t *state)
{
    static const int64_t edges[] = {-1,
                                    -2,
                                    -7,
                                    31,
                                    32,
                                    63,
                                    255,
                                    256,
                                    65535,
                                    641,
                                    1000003,
                                    INT32_MAX,
                                    INT32_MAX - 1,
                                    INT32_MIN,
                                    INT32_MIN + 1,
                                    UINT32_MAX,
                                    INT64_MAX,
                                    INT64_MIN,
                                    0x123456789ABCDEF};
    return random_below(state, 4) ? random_below(state, 9) : edges[random_below(state, COUNT_OF(edges))];
}

/* Writes one instruction, and names it whether or not it has a value. */
static PRINTF_LIKE(2) int emit(Generator *g, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_format(&g->code, "v%d = %s\n", g->values, line);
    return g->values++;
}

static void begin(Generator *g, int block, const char *flags)
{
    text_format(&g->code, "b%d: %s", block, flags);
    if (g->handler >= 0)
        text_format(&g->code, " handler=%d", g->handler);
    text_add_char(&g->code, '\n');
}

static void continue_in(Generator *g, int block)
{
    emit(g, "jump -> b%d", block);
    begin(g, block, "");
}

static int reference(Generator *g, int first)
{
    return emit(g, "load_local.ref l%d", first + pick(g, 2));
}

static int length_of(Generator *g, int array)
{
    return emit(g, "length.i32 v%d may_fault", array);
}

static int integer(Generator *g, const char *type, int depth);

static int counter(Generator *g)
{
    int value = emit(g, "load_local.i32 l%d", COUNTERS + pick(g, MAX(g->depth, 1)));
    return pick(g, 4) ? value : emit(g, "add.i32 v%d, i32(%d)", value, pick(g, 5) - 2);
}

static int element_address(Generator *g)
{
    int array = emit(g, "load_local.ref l%d", ARRAYS + (pick(g, 4) == 0));
    int index = pick(g, 3) ? counter(g) : integer(g, "i32", 1);
    int length = length_of(g, array);
    if (pick(g, 3) == 0)
        index = emit(g, "%s.i32 v%d, v%d", ONE_OF(g, "rem", "rem_un", "and"), index, length);
    emit(g, "bounds_check v%d, v%d", index, length);
    int wide = emit(g, "extend.i64 u32 v%d", index);
    return emit(g, "address.byref v%d, v%d scale=4 offset=16 non_null", array, wide);
}

static int struct_address(Generator *g)
{
    if (pick(g, 4))
        return emit(g, "local_address.i64 l%d", STRUCTS + pick(g, 3));
    int object = reference(g, OBJECTS);
    emit(g, "null_check v%d", object);
    return emit(g, "address.byref v%d offset=8 non_null", object);
}

/* The text for an access of at most four bytes, or of eight. */
static const char *place(Generator *g, bool is_long)
{
    Arena *arena = g->code.arena;
    int offset = is_long ? 8 + 8 * pick(g, 2) : (int[]){0, 8, 12, 24, 28}[pick(g, 5)];
    switch (pick(g, is_long ? 3 : 5)) {
    case 0:
        return arena_format(arena, "v%d offset=%d", struct_address(g), offset);
    case 1:
        return arena_format(arena, "v%d offset=%d may_fault", reference(g, OBJECTS), 8 + offset);
    case 2:
        return arena_format(arena, "v%d offset=%d may_fault", emit(g, "load_local.byref l%d", POINTER), offset);
    default:
        return arena_format(arena, "v%d", element_address(g));
    }
}

static const char *condition(Generator *g)
{
    return ONE_OF(g, "eq", "ne", "lt", "ge", "le", "gt", "ult", "uge", "ule", "ugt");
}

static const char *comparison(Generator *g, int depth)
{
    Arena *arena = g->code.arena;
    if (pick(g, 6) == 0)
        return arena_format(arena, "%s v%d, ref(0)", pick(g, 2) ? "eq" : "ne", reference(g, ARRAYS + 2 * pick(g, 2)));
    const char *type = pick(g, 4) ? "i32" : "i64";
    int left = integer(g, type, depth);
    int right = integer(g, type, pick(g, 2));
    if (pick(g, 10) == 0) {
        left = emit(g, "bitcast.f%s v%d", type + 1, left);
        right = emit(g, "int_to_float.f%s v%d", type + 1, right);
    }
    return arena_format(arena, "%s v%d, v%d", condition(g), left, right);
}

static int leaf(Generator *g, const char *type)
{
    bool is_long = type[1] == '6';
    int choice = pick(g, 10);
    if (choice < 3)
        return emit(g, "const.%s %" PRId64, type, random_integer(&g->state));
    if (is_long)
        return emit(g, "load_local.i64 l%d", LONGS + pick(g, 2));
    if (choice == 3)
        return pick(g, 2) ? emit(g, "load_local.i32 %s l%d", ONE_OF(g, "u8", "i8"), BYTE)
                          : emit(g, "load_local.i32 i16 l%d", SHORT);
    if (choice == 4)
        return length_of(g, reference(g, ARRAYS));
    return choice == 5 ? counter(g) : emit(g, "load_local.i32 l%d", INTS + pick(g, 4));
}

static int conversion(Generator *g, const char *type, int depth)
{
    bool is_long = type[1] == '6';
    const char *from = pick(g, 3) ? "i32" : "i64";
    int input = integer(g, from, depth - 1);
    if (!is_long && from[1] == '6')
        return emit(g, "truncate.i32 v%d", input);
    if (pick(g, 6) == 0) {
        const char *real = ONE_OF(g, "f32", "f64");
        input = emit(g, "int_to_float.%s v%d", real, input);
        input = emit(g, "%s.%s v%d, %s(%d)", ONE_OF(g, "mul", "float_div", "sub"), real, input, real, pick(g, 4));
        return emit(g, "float_to_int.%s v%d", type, input);
    }
    const char *access = is_long && pick(g, 3) ? ONE_OF(g, "i32", "u32") : ONE_OF(g, "i8", "u8", "i16", "u16");
    return emit(g, "extend.%s %s v%d", type, access, input);
}

static int integer(Generator *g, const char *type, int depth)
{
    bool is_long = type[1] == '6';
    int choice = depth > 0 ? pick(g, 14) : 0;
    if (choice < 2)
        return leaf(g, type);
    if (choice < 4)
        return conversion(g, type, depth);
    if (choice < 6) {
        const char *access = is_long ? "i64" : ONE_OF(g, "i32", "i32", "i32", "u8", "i16");
        return emit(g, "load.%s %s %s", type, access, place(g, is_long));
    }
    if (choice == 6 && !is_long)
        return emit(g, "compare.i32 %s", comparison(g, depth - 1));
    int left = integer(g, type, depth - 1);
    if (choice == 7)
        return emit(g, "%s.%s v%d", ONE_OF(g, "neg", "not"), type, left);
    int right = integer(g, choice == 8 ? "i32" : type, pick(g, 2) ? 0 : depth - 1);
    const char *op = ONE_OF(g, "add", "add", "sub", "mul", "and", "or", "xor");
    if (choice == 8)
        op = ONE_OF(g, "shl", "shr", "shr_un", "rotate_left");
    else if (choice == 9 && !g->is_tame)
        op = ONE_OF(g, "add_ovf", "add_ovf_un", "sub_ovf", "sub_ovf_un", "mul_ovf", "mul_ovf_un", "div", "rem_un");
    if (choice == 10) {
        int64_t divisor = random_integer(&g->state);
        right = emit(g, "const.%s %" PRId64, type, divisor ? divisor : 10);
        op = ONE_OF(g, "div", "div_un", "rem", "rem_un");
    }
    return emit(g, "%s.%s v%d, v%d", op, type, left, right);
}

static void assign_reference(Generator *g)
{
    int choice = pick(g, g->is_tame ? 4 : 5);
    if (choice == 0) {
        int length = emit(g, "extend.i64 i32 v%d", integer(g, "i32", 1));
        emit(g, "store_local ref l%d v%d", ARRAYS + 1, emit(g, "new_array.ref table=1 size=24 v%d", length));
    } else if (choice == 1) {
        int object = emit(g, "new_object.ref table=0 size=56");
        emit(g, "store_local ref l%d v%d", OBJECTS + pick(g, 2), object);
    } else if (choice == 2) {
        int object = reference(g, OBJECTS);
        emit(g, "store ref v%d, v%d offset=%d may_fault", reference(g, OBJECTS), object, OBJECT_LINK);
        emit(g, "barrier v%d offset=%d", object, OBJECT_LINK);
    } else if (choice == 3) {
        int first = ARRAYS + 2 * pick(g, 2);
        int value = reference(g, first);
        emit(g, "store_local ref l%d v%d", first + pick(g, 2), value);
    } else {
        int linked = emit(g, "load.ref v%d offset=%d may_fault", reference(g, OBJECTS), OBJECT_LINK);
        emit(g, "store_local ref l%d v%d", OBJECTS + 1, linked);
    }
}

static void move_struct(Generator *g)
{
    int address = struct_address(g);
    int choice = pick(g, g->is_tame ? 5 : 7);
    if (choice < 3)
        emit(g, "copy " STRUCT_SHAPE " v%d, v%d", address, struct_address(g));
    else if (choice == 3)
        emit(g, "zero " STRUCT_SHAPE " v%d", address);
    else if (choice == 4)
        emit(g, "call managed target=16 pops=32 v%d@stack0" STRUCT_SHAPE, emit(g, "local_address.i64 l%d", STRUCTS));
    else if (choice == 5)
        emit(g, "store_local byref l%d v%d", POINTER, address);
    else
        emit(g, "call managed target=16 v%d@int1", address);
}

static void simple_statement(Generator *g)
{
    int choice = pick(g, 14);
    bool is_long = choice == 4 || choice == 5;
    if (choice >= 11) {
        (choice == 11 ? assign_reference : move_struct)(g);
        return;
    }
    int value = integer(g, is_long ? "i64" : "i32", 1 + pick(g, 3));
    if (choice < 4) {
        emit(g, "store_local i32 l%d v%d", pick(g, 12) ? INTS + choice : COUNTERS, value);
    } else if (choice == 4) {
        emit(g, "store_local i64 l%d v%d", LONGS + pick(g, 2), value);
    } else if (choice < 9) {
        const char *access = is_long ? "i64" : ONE_OF(g, "i32", "i32", "i32", "u8", "i16");
        emit(g, "store %s v%d, %s", access, value, place(g, is_long));
    } else if (choice == 9) {
        emit(g, "store_local %s v%d", pick(g, 2) ? "u8 l4" : "i16 l5", value);
    } else {
        emit(g, "call managed target=16 v%d@int0", value);
    }
}

static void statements(Generator *g, int count);

static void branch(Generator *g, const char *test, int taken, int other)
{
    emit(g, "branch %s -> b%d, b%d %s", test, taken, other, ONE_OF(g, "", "", "probability=0.5", "probability=0.99"));
}

/* As an inlined predicate leaves it: the outcome goes through a local. */
static const char *predicate(Generator *g)
{
    int first = g->blocks;
    g->blocks += 3;
    const char *test = pick(g, 3) ? comparison(g, 1) : predicate(g);
    bool is_one_armed = pick(g, 2);
    if (is_one_armed)
        emit(g, "store_local u8 l%d v%d", FLAG, emit(g, "compare.i32 lt v%d, i32(3)", leaf(g, "i32")));
    branch(g, test, first, is_one_armed ? first + 2 : first + 1);
    for (int i = 0; i < 2; i++) {
        begin(g, first + i, "");
        int outcome = pick(g, 3) ? emit(g, "const.i32 %d", i) : emit(g, "compare.i32 %s", comparison(g, 1));
        emit(g, "store_local u8 l%d v%d", FLAG, outcome);
        emit(g, "jump -> b%d", first + 2);
    }
    begin(g, first + 2, "");
    return arena_format(g->code.arena, "ne v%d, i32(0)", emit(g, "load_local.i32 u8 l%d", FLAG));
}

static void conditional(Generator *g)
{
    int first = g->blocks;
    g->blocks += 3;
    branch(g, pick(g, 3) ? comparison(g, 1) : predicate(g), first, first + 1);
    for (int i = 0; i < 2; i++) {
        begin(g, first + i, pick(g, 12) ? "" : "cold");
        statements(g, pick(g, 3));
        emit(g, "jump -> b%d", first + 2);
    }
    begin(g, first + 2, "");
}

static int loop_bound(Generator *g, bool is_high)
{
    if (pick(g, 4) == 0)
        return leaf(g, "i32");
    int value = is_high ? length_of(g, emit(g, "load_local.ref l%d", ARRAYS)) : emit(g, "const.i32 0");
    return pick(g, 2) ? value : emit(g, "add.i32 v%d, i32(%d)", value, pick(g, 4) ? (is_high ? -1 : 1) : INT32_MAX - 2);
}

static void counted_loop(Generator *g)
{
    int local = COUNTERS + g->depth - 1;
    int body = g->blocks;
    int test = body + 1;
    bool is_down = pick(g, 3) == 0;
    g->blocks += 3;
    emit(g, "store_local i32 l%d v%d", local, loop_bound(g, is_down));
    emit(g, "jump -> b%d", pick(g, 5) ? test : body);
    begin(g, body, "");
    statements(g, 1 + pick(g, 3));
    int step = (is_down ? -1 : 1) * (pick(g, 4) ? 1 : 3);
    int next = emit(g, "add.i32 v%d, i32(%d)", emit(g, "load_local.i32 l%d", local), step);
    emit(g, "store_local i32 l%d v%d", local, next);
    continue_in(g, test);
    emit(g, "poll");
    int limit = loop_bound(g, !is_down);
    const char *stay = is_down ? ONE_OF(g, "ge", "ge", "gt", "ugt") : ONE_OF(g, "lt", "lt", "lt", "le", "ult", "ne");
    int value = emit(g, "load_local.i32 l%d", local);
    branch(g, arena_format(g->code.arena, "%s v%d, v%d", stay, value, limit), body, test + 1);
    begin(g, test + 1, "");
}

static void try_catch(Generator *g)
{
    int first = g->blocks;
    int outer = g->handler;
    g->blocks += 3;
    g->handler = g->handler_count++;
    text_format(&g->handlers, "handler catch b%d outer=%d\n", first + 1, outer < 0 ? NO_HANDLER : outer);
    continue_in(g, first);
    statements(g, 1 + pick(g, 3));
    emit(g, "jump -> b%d", first + 2);
    g->handler = outer;
    begin(g, first + 1, "handler_entry");
    statements(g, pick(g, 2));
    continue_in(g, first + 2);
}

/* A jump to any earlier label, while fuel lasts. Labels in loops and arms make the graph irreducible. */
static void wild_jump(Generator *g)
{
    int next = g->blocks++;
    if (g->label_count < MAX_LABELS && (g->label_count == 0 || pick(g, 2))) {
        g->labels[g->label_count++] = next;
        continue_in(g, next);
        return;
    }
    int fuel = emit(g, "add.i32 v%d, i32(1)", emit(g, "load_local.i32 l%d", FUEL));
    emit(g, "store_local i32 l%d v%d", FUEL, fuel);
    int first = g->labels[pick(g, g->label_count)];
    int second = g->labels[pick(g, g->label_count)];
    emit(g, "switch v%d -> b%d, b%d, b%d, b%d, b%d", fuel, next, first, second, first, next);
    begin(g, next, "");
}

static void statements(Generator *g, int count)
{
    static void (*const compound[])(Generator *) = {conditional,  conditional,  conditional, counted_loop,
                                                    counted_loop, counted_loop, try_catch,   wild_jump};
    for (int i = 0; i < count; i++) {
        if (g->depth == MAX_DEPTH || pick(g, 5) < 2 + g->depth / 2) {
            simple_statement(g);
            continue;
        }
        g->depth++;
        compound[pick(g, COUNT_OF(compound))](g);
        g->depth--;
    }
}

static const char *local_shape(int local)
{
    if (local == BYTE || local == FLAG)
        return "{1/1 u8@0}";
    if (local == SHORT)
        return "{2/2 i16@0}";
    if (local < LONGS || local >= FUEL)
        return "{4/4 i32@0}";
    if (local < POINTER)
        return local < ARRAYS ? "{8/8 i64@0}" : "{8/8 ref@0}";
    return local == POINTER ? "{8/8 byref@0}" : STRUCT_SHAPE;
}

const char *random_function(Arena *arena, uint64_t seed)
{
    Generator generator = {
        .code.arena = arena, .handlers.arena = arena, .state = seed * 0x9E3779B97F4A7C15u, .handler = -1};
    Generator *g = &generator;
    g->is_tame = pick(g, 2);
    begin(g, g->blocks++, "");
    for (int i = 0; i < 6; i++)
        emit(g, "param.%s @int%d", i < 2 ? "i32" : "ref", i);
    emit(g, "poll at_entry");
    for (int i = 0; i < 6; i++)
        emit(g, "store_local %s l%d v%d", i < 2 ? "i32" : "ref", i < 2 ? INTS + i : ARRAYS + i - 2, i);
    emit(g, "store_local byref l%d v%d", POINTER, emit(g, "local_address.i64 l%d", STRUCTS + 2));
    statements(g, 2 + pick(g, 8));
    int result = integer(g, "i64", 2);
    for (int i = 0; i < 4; i++) {
        int part = emit(g, "extend.i64 i32 v%d", emit(g, "load_local.i32 l%d", INTS + i));
        result = emit(g, "add.i64 v%d, v%d", emit(g, "mul.i64 v%d, i64(31)", result), part);
    }
    emit(g, "return v%d", result);

    Text text = {.arena = arena};
    text_format(&text, "func \"seed %" PRIu64 "\"\n", seed);
    for (int i = 0; i < LOCAL_COUNT; i++)
        text_format(&text, "local l%d %s zeroed\n", i, local_shape(i));
    text_format(&text, "%s%s", text_string(&g->handlers), text_string(&g->code));
    return text_string(&text);
}
