/* Checks, for host code. Each takes any expression, commas and all, and evaluates it once, with or
 * without NDEBUG. The status's type picks the library. "Not ready" is a failure only from a CUDA
 * function that is no query, in a check that does not yield it. A check never synchronises, keeps
 * errno, and clears the runtime's last error only if that is the error it has just reported. */
#ifndef CUCHECK_CHECK_H
#define CUCHECK_CHECK_H

#include "refusals.h"
#include "sink.h"
#include "site.h"
#include "status_type.h"

/* Reports, then runs the fatal handler. */
#define CUCHECK(...) ((void)CUCHECK_TYPED_(CUCHECK_FLAG_FATAL, #__VA_ARGS__, __VA_ARGS__))

/* Reports, and yields the status: if (CUCHECK_TRY(cudaMalloc(&p, n))) goto fail; */
#define CUCHECK_TRY(...) CUCHECK_TYPED_(0, #__VA_ARGS__, __VA_ARGS__)

/* CUCHECK_MSG(cudaMalloc(&p, n), "layer %d needs %zu bytes", layer, n)
 *
 * The two above, with a message as for printf, whose arguments are evaluated only on a failure. A
 * call with a bare comma in it, as between template arguments, needs parentheses. Since 1.1. */
#define CUCHECK_MSG(call, ...) \
    ((void)CUCHECK_MSG_(CUCHECK_FRESH_NAME_, CUCHECK_FLAG_FATAL, #call, call, __VA_ARGS__))
#define CUCHECK_TRY_MSG(call, ...) CUCHECK_MSG_(CUCHECK_FRESH_NAME_, 0, #call, call, __VA_ARGS__)

/* For destructors: never fatal, and silent when CUDA is already shutting down. */
#define CUCHECK_CLEANUP(...) ((void)CUCHECK_TYPED_(CUCHECK_FLAG_CLEANUP, #__VA_ARGS__, __VA_ARGS__))

/* CUCHECK_LAUNCH(kernel<<<grid, block>>>(arguments)). An error left by an earlier call is
 * reported as that. The TRY form yields the first of the two errors as a cudaError_t. */
#define CUCHECK_LAUNCH(...) \
    ((void)CUCHECK_LAUNCH_(CUCHECK_FRESH_NAME_, CUCHECK_FLAG_FATAL, #__VA_ARGS__, __VA_ARGS__))
#define CUCHECK_TRY_LAUNCH(...) CUCHECK_LAUNCH_(CUCHECK_FRESH_NAME_, 0, #__VA_ARGS__, __VA_ARGS__)

/* CUCHECK and CUCHECK_TRY for plain integers and registered libraries. A status of a known type
 * still gets its own table. */
#define CUCHECK_AS(library, ...) CUCHECK_FATAL_AS_(library, #__VA_ARGS__, __VA_ARGS__)
#define CUCHECK_TRY_AS(library, ...) CUCHECK_NAMED_(library, 0, #__VA_ARGS__, __VA_ARGS__)
#define CUCHECK_CUDA(...) CUCHECK_FATAL_AS_(CUCHECK_LIB_CUDA, #__VA_ARGS__, __VA_ARGS__)
#define CUCHECK_DRIVER(...) CUCHECK_FATAL_AS_(CUCHECK_LIB_DRIVER, #__VA_ARGS__, __VA_ARGS__)
#define CUCHECK_CUFFT(...) CUCHECK_FATAL_AS_(CUCHECK_LIB_CUFFT, #__VA_ARGS__, __VA_ARGS__)
#define CUCHECK_CUBLAS(...) CUCHECK_FATAL_AS_(CUCHECK_LIB_CUBLAS, #__VA_ARGS__, __VA_ARGS__)
#define CUCHECK_CURAND(...) CUCHECK_FATAL_AS_(CUCHECK_LIB_CURAND, #__VA_ARGS__, __VA_ARGS__)

/* cucheck_string() for a status of any known type. */
#define CUCHECK_STRING(...) CUCHECK_STRING_(__VA_ARGS__)

#define CUCHECK_FLAG_FATAL 0x01U   /* run the fatal handler after the report */
#define CUCHECK_FLAG_CLEANUP 0x02U /* stay silent when CUDA is shutting down */
#define CUCHECK_FLAG_BEFORE_LAUNCH_ 0x04U
#define CUCHECK_FLAG_AFTER_LAUNCH_ 0x08U
#define CUCHECK_FLAG_THROW_ 0x10U
#define CUCHECK_FLAG_QUIET_ 0x20U

CUCHECK_BEGIN_C_

/* The check under the macros, for programs that keep their own. Returns `code`. `sink` receives
 * this report in place of the usual sink; `format` adds a message. Both, and `site`, may be NULL.
 */
CUCHECK_API int cucheck_check(const cucheck_site *site, cucheck_library library, int code,
                              unsigned flags, const cucheck_sink *sink, const char *format, ...)
    __attribute__((__format__(__printf__, 6, 7)));

/* The rest is how the macros work. */

CUCHECK_API void cucheck_report_(const cucheck_site *site, int code, unsigned how,
                                 const void *caller);

/* For a status of CUCHECK_CLASS_NOT_A_FAILURE that the caller will not see: does it fail `call`? */
CUCHECK_API int cucheck_answer_fails_(cucheck_library library, int code, const char *call);

/* One word, so that a failure's arguments all fit in registers. */
#define CUCHECK_HOW_(flags) ((flags) << 8U | CUCHECK_RUNTIME_VERSION_ << 16U)
#define CUCHECK_HOW_LIBRARY_(library) (CUCHECK_CAST_(unsigned, library) & 0xffU)
#define CUCHECK_WHERE_(call) call, __FILE__, __LINE__, CUCHECK_FUNCTION_
#define CUCHECK_WHERE_PARAMETERS_                                         \
    const char *cucheck_call, const char *cucheck_file, int cucheck_line, \
        const char *cucheck_function
#define CUCHECK_WHERE_ARGUMENTS_ cucheck_call, cucheck_file, cucheck_line, cucheck_function

__attribute__((__cold__, __noinline__, __unused__)) static void
cucheck_failed_(int cucheck_code, unsigned cucheck_how, CUCHECK_WHERE_PARAMETERS_)
{
    const cucheck_site cucheck_here = CUCHECK_SITE_BUILT_(cucheck_call, cucheck_file, cucheck_line,
                                                          cucheck_function, cucheck_how >> 16U);
    cucheck_report_(&cucheck_here, cucheck_code, cucheck_how, __builtin_return_address(0));
}

static CUCHECK_INLINE_ void cucheck_test_(int cucheck_code, unsigned cucheck_how,
                                          CUCHECK_WHERE_PARAMETERS_)
{
    if (__builtin_expect(cucheck_code != 0, 0)) {
        cucheck_failed_(cucheck_code, cucheck_how, CUCHECK_WHERE_ARGUMENTS_);
        /* Emits nothing. It stops tail calls and the merging of two checks' calls, either of which
         * would put the wrong line in the backtrace. */
        __asm__ __volatile__("" : : "X"(cucheck_line));
    }
}

CUCHECK_END_C_

#define CUCHECK_FATAL_AS_(library, call, ...) \
    ((void)CUCHECK_NAMED_(library, CUCHECK_FLAG_FATAL, call, __VA_ARGS__))

#define CUCHECK_MSG_(status, flags, text, call, ...)                                      \
    __extension__({                                                                       \
        CUCHECK_AUTO_ status = (call);                                                    \
        CUCHECK_REQUIRE_(CUCHECK_LIBRARY_OF_(status) >= 0, CUCHECK_UNKNOWN_TYPE_);        \
        if (__builtin_expect(CUCHECK_CAST_(int, status) != 0, 0)) {                       \
            cucheck_check(CUCHECK_HERE_(text),                                            \
                          CUCHECK_CAST_(cucheck_library, CUCHECK_LIBRARY_OF_(status)),    \
                          CUCHECK_CAST_(int, status), flags, CUCHECK_NULL_, __VA_ARGS__); \
            __asm__ __volatile__("" : : "X"(__LINE__));                                   \
        }                                                                                 \
        status;                                                                           \
    })

#define CUCHECK_LAUNCH_(value, flags, call, ...)                                              \
    __extension__({                                                                           \
        cudaError_t value = CUCHECK_LAST_ERROR_((flags) | CUCHECK_FLAG_BEFORE_LAUNCH_, call); \
        __VA_ARGS__;                                                                          \
        const cudaError_t CUCHECK_PASTE_(value, _after) =                                     \
            CUCHECK_LAST_ERROR_((flags) | CUCHECK_FLAG_AFTER_LAUNCH_, call);                  \
        value = (value) ? (value) : CUCHECK_PASTE_(value, _after);                            \
    })
#define CUCHECK_LAST_ERROR_(flags, call) CUCHECK_TYPED_(flags, call, cudaPeekAtLastError())

#ifdef __cplusplus

#if __cplusplus >= 201402L
#define CUCHECK_CONSTEXPR_ constexpr
#else
#define CUCHECK_CONSTEXPR_
#endif

extern "C++" {
namespace cucheck
{
namespace detail
{

/* These are static, like the function they call, which knows how this file was compiled. */
template <class CucheckStatus>
static CUCHECK_INLINE_ CUCHECK_CONSTEXPR_ CucheckStatus named(CucheckStatus cucheck_value,
                                                              cucheck_library cucheck_fallback,
                                                              unsigned cucheck_how,
                                                              CUCHECK_WHERE_PARAMETERS_)
{
    if (__builtin_expect(static_cast<int>(cucheck_value) != 0, 0)) {
        constexpr int cucheck_known = library_of<CucheckStatus>::value;
        cucheck_test_(static_cast<int>(cucheck_value),
                      cucheck_how | (cucheck_known >= 0 ? CUCHECK_HOW_LIBRARY_(cucheck_known)
                                                        : CUCHECK_HOW_LIBRARY_(cucheck_fallback)),
                      CUCHECK_WHERE_ARGUMENTS_);
    }
    return cucheck_value;
}

template <class CucheckStatus>
static CUCHECK_INLINE_ CUCHECK_CONSTEXPR_ CucheckStatus typed(CucheckStatus cucheck_value,
                                                              unsigned cucheck_how,
                                                              CUCHECK_WHERE_PARAMETERS_)
{
    static_assert(library_of<CucheckStatus>::value >= 0, CUCHECK_UNKNOWN_TYPE_);
    return named(cucheck_value, CUCHECK_LIB_INVALID, cucheck_how, CUCHECK_WHERE_ARGUMENTS_);
}

} // namespace detail
} // namespace cucheck
}

#define CUCHECK_TYPED_(flags, call, ...) \
    ::cucheck::detail::typed((__VA_ARGS__), CUCHECK_HOW_(0U | (flags)), CUCHECK_WHERE_(call))
#define CUCHECK_NAMED_(library, flags, call, ...)                                \
    ::cucheck::detail::named((__VA_ARGS__), library, CUCHECK_HOW_(0U | (flags)), \
                             CUCHECK_WHERE_(call))

#else

#define CUCHECK_TYPED_(flags, call, ...) \
    CUCHECK_IN_(CUCHECK_FRESH_NAME_, 0, CUCHECK_LIB_INVALID, flags, call, __VA_ARGS__)
#define CUCHECK_NAMED_(library, flags, call, ...) \
    CUCHECK_IN_(CUCHECK_FRESH_NAME_, 1, library, flags, call, __VA_ARGS__)
#define CUCHECK_IN_(value, named, fallback, flags, call, ...)                                     \
    __extension__({                                                                               \
        __auto_type value = (__VA_ARGS__);                                                        \
        _Static_assert((named) + (CUCHECK_LIBRARY_OF_(value) >= 0), CUCHECK_UNKNOWN_TYPE_);       \
        CUCHECK_OWN_(test_)                                                                       \
        ((int)(value),                                                                            \
         CUCHECK_HOW_(0U | (flags)) | CUCHECK_HOW_LIBRARY_(CUCHECK_LIBRARY_OR_(value, fallback)), \
         CUCHECK_WHERE_(call));                                                                   \
        value;                                                                                    \
    })
#define CUCHECK_LIBRARY_OR_(value, fallback) \
    __builtin_choose_expr(CUCHECK_LIBRARY_OF_(value) >= 0, CUCHECK_LIBRARY_OF_(value), (fallback))

#endif

#endif
