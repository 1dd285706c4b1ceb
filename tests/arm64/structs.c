/* The native half of structs.cs. Each function hands its arguments to a managed function of the same signature, and
 * returns what that returns, so that the C compiler is on the other side of both calls. */
#include <arm_neon.h>

typedef struct {
    float x, y, z;
} Floats;

typedef struct {
    double items[4];
} Doubles;

typedef struct {
    float items[5];
} TooMany;

typedef struct {
    float real;
    int whole;
    char last;
} Mixed;

typedef struct {
    long items[3];
} Large;

typedef struct {
    float32x4_t first, second;
} Vectors;

typedef struct {
    int32x2_t first, second, third;
} ShortVectors;

/* The first arguments leave one register of each class free, which the struct must not take unless it fits, and which
 * the last two then may not use. The callee changes its copy, which the caller must not see. */
#define RELAY(T)                                                                                               \
    typedef T T##Alone(int, T, float);                                                                         \
    typedef T T##Crowded(long, long, long, long, long, long, long, Doubles, Floats, T, long, double);          \
    T##Alone *T##_next;                                                                                        \
    T##Crowded *T##_next_crowded;                                                                              \
    T##Alone T##_alone;                                                                                        \
    T##Crowded T##_crowded;                                                                                    \
    T T##_alone(int before, T value, float after)                                                              \
    {                                                                                                          \
        T result = T##_next(before + 1, value, after + 1);                                                     \
        *(volatile char *)&value = 0x55;                                                                       \
        return result;                                                                                         \
    }                                                                                                          \
    T T##_crowded(long a, long b, long c, long d, long e, long f, long g, Doubles four, Floats three, T value, \
                  long whole, double real)                                                                     \
    {                                                                                                          \
        return T##_next_crowded(g, f, e, d, c, b, a, four, three, value, whole + 1, real + 1);                 \
    }

RELAY(Floats)
RELAY(Doubles)
RELAY(TooMany)
RELAY(Mixed)
RELAY(Large)
RELAY(Vectors)
RELAY(ShortVectors)

/* A relay would pass on a struct that both directions had scrambled alike, so these look inside. */
double weigh(Floats floats, Mixed mixed, Large large, TooMany many, Vectors vectors, ShortVectors pairs);
double weigh(Floats floats, Mixed mixed, Large large, TooMany many, Vectors vectors, ShortVectors pairs)
{
    return floats.z + 10 * mixed.last + 100 * (double)large.items[2] + 1000 * many.items[4] +
           10000 * vectors.second[3] + 100000 * pairs.third[1];
}

/* For marshalled_structs.cs. */

typedef struct __attribute__((packed)) {
    char flag;
    int whole;
} Packed;

double weigh_marshalled(Floats floats, Mixed mixed, Doubles doubles, TooMany many, Packed packed, float last);
double weigh_marshalled(Floats floats, Mixed mixed, Doubles doubles, TooMany many, Packed packed, float last)
{
    return floats.z + 10 * mixed.real + 100 * doubles.items[3] + 1000 * many.items[4] + 10000 * packed.whole +
           100000 * last;
}

Floats double_floats(Floats value);
Floats double_floats(Floats value)
{
    return (Floats){2 * value.x, 2 * value.y, 2 * value.z};
}

Doubles double_doubles(Doubles value);
Doubles double_doubles(Doubles value)
{
    for (int i = 0; i < 4; i++)
        value.items[i] *= 2;
    return value;
}

Mixed call_back(Mixed (*function)(Floats));
Mixed call_back(Mixed (*function)(Floats))
{
    Mixed result = function((Floats){1, 2, 3});
    result.last++;
    return result;
}
