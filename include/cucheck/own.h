/* How a macro names a static function of these headers. C forbids that in an `inline` function,
 * though here it is harmless, and gcc has no switch for its warning: it only spares names that are
 * spelt in a system header. */
#ifndef CUCHECK_OWN_H
#define CUCHECK_OWN_H
#pragma GCC system_header

#if defined(__clang__) && !defined(__cplusplus)
#define CUCHECK_OWN_(name)                                                                      \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wstatic-in-inline\"") \
        cucheck_##name _Pragma("clang diagnostic pop")
#else
#define CUCHECK_OWN_(name) cucheck_##name
#endif

#endif
