/* C++ only: the checks that throw. */
#ifndef CUCHECK_ERROR_H
#define CUCHECK_ERROR_H

#include "check.h"

#if defined(__cplusplus) && defined(__EXCEPTIONS)

/* Reports, then throws cucheck::error. */
#define CUCHECK_THROW(...)               \
    ::cucheck::detail::throw_on_failure( \
        CUCHECK_TYPED_(CUCHECK_FLAG_THROW_, #__VA_ARGS__, __VA_ARGS__), #__VA_ARGS__)

/* Only throws: no sink gets the report, which is cucheck_last_report(). Since 1.1. */
#define CUCHECK_THROW_QUIET(...)                                                              \
    ::cucheck::detail::throw_on_failure(                                                      \
        CUCHECK_TYPED_(CUCHECK_FLAG_THROW_ | CUCHECK_FLAG_QUIET_, #__VA_ARGS__, __VA_ARGS__), \
        #__VA_ARGS__)

/* CUCHECK_THROW_LAUNCH(kernel<<<grid, block>>>(arguments)). An error left by an earlier call is
 * thrown as that, and the kernel is then not launched. Since 1.2. */
#define CUCHECK_THROW_LAUNCH(...)                                             \
    __extension__({                                                           \
        CUCHECK_THROW_LAST_ERROR_(CUCHECK_FLAG_BEFORE_LAUNCH_, #__VA_ARGS__); \
        __VA_ARGS__;                                                          \
        CUCHECK_THROW_LAST_ERROR_(CUCHECK_FLAG_AFTER_LAUNCH_, #__VA_ARGS__);  \
    })
#define CUCHECK_THROW_LAST_ERROR_(when, call)                                                    \
    ::cucheck::detail::throw_on_failure(CUCHECK_LAST_ERROR_(CUCHECK_FLAG_THROW_ | (when), call), \
                                        call)

extern "C++" {
#include <stdexcept>
#include <string>

namespace cucheck
{

/* what() is the report in CUCHECK_FORMAT_LINE. */
class CUCHECK_API error : public std::runtime_error
{
public:
    error(cucheck_library failed_library, int status_code, const std::string &text)
        : std::runtime_error(text), library_(failed_library), code_(status_code)
    {
    }
    cucheck_library library() const noexcept
    {
        return library_;
    }
    int code() const noexcept
    {
        return code_;
    }

private:
    cucheck_library library_;
    int code_;
};

namespace detail
{

__attribute__((__cold__, __noinline__)) inline void
throw_last(cucheck_library cucheck_from, int cucheck_code, const char *cucheck_call)
{
    if (cucheck_classify(cucheck_from, cucheck_code) == CUCHECK_CLASS_NOT_A_FAILURE &&
        !cucheck_answer_fails_(cucheck_from, cucheck_code, cucheck_call))
        return;
    const cucheck_report *const cucheck_last = cucheck_last_report();
    if (!cucheck_last)
        throw error(cucheck_from, cucheck_code, cucheck_string(cucheck_from, cucheck_code));
    std::string cucheck_text(
        cucheck_format_report(cucheck_last, CUCHECK_FORMAT_LINE, nullptr, 0) + 1, '\0');
    cucheck_text.resize(cucheck_format_report(cucheck_last, CUCHECK_FORMAT_LINE,
                                              &cucheck_text.front(), cucheck_text.size()));
    throw error(cucheck_report_library(cucheck_last), cucheck_report_code(cucheck_last),
                cucheck_text);
}

template <class CucheckStatus>
static CUCHECK_INLINE_ CUCHECK_CONSTEXPR_ void throw_on_failure(CucheckStatus cucheck_value,
                                                                const char *cucheck_call)
{
    if (__builtin_expect(static_cast<int>(cucheck_value) != 0, 0))
        throw_last(static_cast<cucheck_library>(library_of<CucheckStatus>::value),
                   static_cast<int>(cucheck_value), cucheck_call);
}

} // namespace detail
} // namespace cucheck
}

#endif
#endif
