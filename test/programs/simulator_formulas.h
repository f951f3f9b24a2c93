/* Formulas that the host and a kernel both work out, from three 64-bit inputs. */
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t u64;
typedef int64_t i64;
typedef uint32_t u32;

#ifdef __CUDACC__
#define SHARED __host__ __device__ inline
#define APART __host__ __device__ __noinline__ inline
#else
#define SHARED inline
#define APART inline
#endif
#ifdef __CUDA_ARCH__
#define EITHER(device, host) (device)
#else
#define EITHER(device, host) (host)
#endif

template <class To, class From>
SHARED To bits_of(From from)
{
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T>
SHARED T least(T one, T other)
{
    return one < other ? one : other;
}

template <class T>
SHARED T most(T one, T other)
{
    return one > other ? one : other;
}

APART u64 mix(u64 a, u32 b)
{
    return a * 31 + b;
}

APART u64 recurse(u64 a, u32 depth)
{
    return depth ? recurse(a * 3, depth - 1) ^ recurse(a + 1, depth / 2) : a;
}

SHARED u64 through_stack(u64 a, u32 b)
{
    unsigned char bytes[40];
    short shorts[24];
    for (int i = 0; i < 40; i++)
        bytes[i] = (unsigned char)(a >> i);
    for (int i = 0; i < 24; i++)
        shorts[i] = (short)(a >> 2 * i);
    bytes[b % 40] = 7;
    return (u64)(bytes[(b >> 8) % 40] + shorts[b % 24]);
}

SHARED u64 through_table(u64 a, u32 b)
{
    /* clang-format off */
    switch (b % 8) {
    case 0: return mix(a, 1);
    case 1: return a / (b | 1);
    case 2: return mix(a, b) + 2;
    case 3: return a % (b | 2);
    case 4: return mix(b, 9) * 5;
    case 5: return mix(~a, 2) ^ 1;
    default: return 3;
    }
    /* clang-format on */
}

SHARED u64 through_loop(u64 a, u32 b)
{
    for (u32 i = 0; i < b % 11; i++)
        a = a & 1 ? 3 * a + 1 : a / 2;
    return a;
}

inline u32 host_permute(u32 a, u32 b, u32 selector)
{
    u32 result = 0;
    for (int i = 0; i < 4; i++)
        result |= (u32)(((u64)b << 32 | a) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline u32 host_reverse(u32 a)
{
    u32 result = 0;
    for (int i = 0; i < 32; i++)
        result |= (a >> i & 1) << (31 - i);
    return result;
}

/* a, b and c are the inputs. x, y and z are their low words, and i, j and k those with a sign.
 * f, g and d, e are floats and doubles, and p and q halves' worth of small numbers. */
/* clang-format off */
#define FORMULAS(F) \
    F(add, x + y + z) \
    F(subtract, x - y - z) \
    F(add_64, a + b + c) \
    F(subtract_64, a - b - c) \
    F(mixed_64, c - a + (u64)(i64)j - 5) \
    F(add_128, (u64)((((unsigned __int128)a << 64 | b) - ((unsigned __int128)c << 64 | a)) >> 64)) \
    F(multiply, x * y - z) \
    F(multiply_64, a * b + c) \
    F(multiply_wide, (u64)((i64)i * j) - c) \
    F(multiply_unsigned, (u64)x * y + c) \
    F(multiply_by_number, (u64)((i64)i * -12) + (u64)y * 0xf0000001U) \
    F(multiply_high, (u32)((u64)x * y >> 32) + (u32)((i64)j * k >> 32)) \
    F(multiply_high_64, (u64)((unsigned __int128)a * b >> 64)) \
    F(multiply_signed_high_64, (u64)((__int128)(i64)a * (i64)b >> 64)) \
    F(scale, a + ((u64)(i64)j << 3) + (c << 5)) \
    F(scale_and_subtract, a - (b << 4) - (u64)(x - (z << 2))) \
    F(divide, x / most(y, 1U)) \
    F(remainder, x % most(y >> (z & 31), 1U)) \
    F(divide_signed, (u32)(i / (j == 0 || j == -1 ? 3 : j)) + (u32)(k % (j / 2 * 2 + (j / 2 ? 0 : 5)))) \
    F(divide_64, a / most<u64>(b >> (z & 63), 1)) \
    F(remainder_signed_64, (u64)((i64)a % (b + 1 < 2 ? 7 : (i64)b))) \
    F(divide_by_number, x / 7 + (u32)(j / 10) + (u32)(k % 8) + a / 1000 + (u64)((i64)b / 3)) \
    F(shift, (x << (z & 31)) ^ (y >> (z & 31)) ^ (u32)(k >> (y & 31))) \
    F(shift_64, (a << (z & 63)) ^ (b >> (z & 63)) ^ (u64)((i64)c >> (y & 63))) \
    F(rotate, EITHER(__funnelshift_l(x, y, z), (u32)(((u64)y << 32 | x) << (z & 31) >> 32))) \
    F(shift_clamped, EITHER(__funnelshift_rc(x, y, z & 63), (u32)(((u64)y << 32 | x) >> least(z & 63, 32U)))) \
    F(logic, ((a & ~b) | (c ^ b)) + ((x | y) & ~z)) \
    F(fields, (x >> 5 & 0x7ff) + (u32)((int)(y << 9) >> 20) + (z & ((1U << (x & 31)) - 1))) \
    F(narrow, (u64)((signed char)x + (short)y + (unsigned char)(z >> 8) + (unsigned short)(x >> 16))) \
    F(permute, EITHER(__byte_perm(x, y, z & 0x7777), host_permute(x, y, z))) \
    F(count, (u64)EITHER(__popcll(a), __builtin_popcountll(a))) \
    F(leading, (u64)EITHER(__clz(i) + 64 * __clzll((i64)b), (x ? __builtin_clz(x) : 32) + 64 * (b ? __builtin_clzll(b) : 64))) \
    F(trailing, (u64)EITHER(__ffs(i), __builtin_ffs(i))) \
    F(reverse, EITHER(__brev(x), host_reverse(x))) \
    F(extremes, (u32)least(i, most(j, k)) + least(x, y) + (u32)most((int)(x + y), k) + least(least(x, z), y)) \
    F(extremes_64, least(a, b) ^ (u64)most((i64)b, (i64)c) ^ (u64)least((i64)a, (i64)-9)) \
    F(add_and_limit, (u32)least((int)(x - y), k) ^ (u32)most((int)(z - x), 9) ^ least(y - z, 77U)) \
    F(subtract_shifted, (y - (x >> 5)) ^ (u32)(k / 4 - (j >> 3)) ^ (u32)((z >> 31) - x)) \
    F(absolute, (u32)(i / 2 < 0 ? -(i / 2) : i / 2)) \
    F(compare, (i < j) + 2 * (x <= z) + 4 * (j == k) + 8 * (i >= 0 && y > z) + 16 * (x != y || k < -4)) \
    F(compare_64, (a < b) + 2 * ((i64)a >= (i64)c) + 4 * (b == c) + 8 * ((i64)b > -3) + 16 * (a <= 0xfffffff0U)) \
    F(choose, (x & 4) && (y & 1) != (z & 1) ? a : i > j ? (u64)-7 : 0x80000001U) \
    F(large_numbers, (x & 1 ? 0x123456789abcdef0U : 0xfedcba9876543210U) + (a ^ 0x80000000U) + 0xfffffff0U) \
    F(float_sum, bits_of<u32>(EITHER(__fadd_rn(f, -g), f - g))) \
    F(float_product, bits_of<u32>(EITHER(__fmul_rn(fabsf(f), g), fabsf(f) * g))) \
    F(float_fma, bits_of<u32>(fmaf(f, -g, 0.3F))) \
    F(double_sum, bits_of<u64>(EITHER(__dadd_rn(d, -e), d - e))) \
    F(double_fma, bits_of<u64>(fma(d, e, -d)) ^ bits_of<u64>(fma(fabs(d), 0.1, 2.0))) \
    F(float_compare, (f < g) + 2 * (f == 0) + 4 * !(bits_of<float>(x) >= g) + 8 * (bits_of<float>(y) != 1.5F)) \
    F(double_compare, (d <= e) + 2 * (d != 0) + 4 * !(bits_of<double>(a) > e) + 8 * (fabs(e) < 2.5)) \
    F(float_extremes, bits_of<u32>(fminf(f, fmaxf(g, 0.25F)) + 0.0F)) \
    F(to_float, bits_of<u32>((float)x) + bits_of<u32>((float)(i64)b) + bits_of<u32>((float)(short)z)) \
    F(to_double, bits_of<u64>((double)a) + bits_of<u64>((double)j)) \
    F(to_integer, (u64)(int)(f * 0.25F) + (u32)fabsf(g) + (u64)(i64)d) \
    F(rounding, (u64)((i64)floorf(f) + (i64)ceil(d) + (i64)rintf(g)) + bits_of<u32>(truncf(f))) \
    F(between_floats, bits_of<u64>((double)f) + bits_of<u32>((float)e)) \
    F(half_compare, EITHER(__hgt(__float2half(p), __float2half(q)) + 2 * __heq(__float2half(q), __half(0.0F)), (p > q) + 2 * (q == 0))) \
    F(half_sum, bits_of<u32>(EITHER(__half2float(__hadd(__float2half(p), __float2half(q))), p + q))) \
    F(half_pair, bits_of<u32>(EITHER(__high2float(__hfma2(__floats2half2_rn(q, p), __floats2half2_rn(1, 2), __float2half2_rn(q))), 2 * p + q))) \
    F(call, mix(a, y) + mix(c, x)) \
    F(recursion, recurse(a, y % 4)) \
    F(stack, through_stack(a, y)) \
    F(table, through_table(a, y)) \
    F(loop, through_loop(a, y))

#define DEFINE_FORMULA(name, expression) \
    SHARED u64 formula_##name(u64 a, u64 b, u64 c) \
    { \
        [[maybe_unused]] const u32 x = (u32)a, y = (u32)b, z = (u32)c; \
        [[maybe_unused]] const int i = (int)x, j = (int)y, k = (int)z; \
        [[maybe_unused]] const float f = (float)i * 0x1p-7F, g = (float)j * 0x1p-3F; \
        [[maybe_unused]] const double d = (double)(i64)a * 0x1p-9, e = (double)(i64)b * 0x1p-40; \
        [[maybe_unused]] const float p = (float)((int)(x & 63) - 32) * 0.25F, q = (float)((int)(y & 7) - 4); \
        return (u64)(expression); \
    }
/* clang-format on */
FORMULAS(DEFINE_FORMULA) // NOLINT(readability-isolate-declaration)
