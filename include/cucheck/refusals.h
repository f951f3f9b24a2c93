/* The runtime and cuFFT refuse some calls by themselves, so nothing else sees those calls' numbers.
 * As glibc does for _FORTIFY_SOURCE, this gives each such function an inline body, which calls the
 * real one and keeps the numbers if it fails. It needs GCC, and the function's header before this
 * one. Define CUCHECK_NO_WRAPPERS to do without. Nothing else here is public. */
#ifndef CUCHECK_REFUSALS_H
#define CUCHECK_REFUSALS_H

#include "base.h"

CUCHECK_BEGIN_C_

/* Each kind has three numbers. */
enum cucheck_refusal_ {
    CUCHECK_REFUSED_ROWS_,     /* the width in bytes, the destination's pitch, the source's */
    CUCHECK_REFUSED_SYMBOL_,   /* the count of bytes, the offset, the variable's size */
    CUCHECK_REFUSED_TEXTURE_,  /* the pitch or 0, the address, 0 */
    CUCHECK_REFUSED_TRANSFORM_ /* the size of a complex number, the input, the output */
};
#define CUCHECK_NO_NUMBER_ (~CUCHECK_CAST_(size_t, 0))

CUCHECK_API __attribute__((__cold__)) void cucheck_note_refusal_(const char *function, int code,
                                                                 enum cucheck_refusal_ kind,
                                                                 size_t first, size_t second,
                                                                 size_t third);

#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCOMPILER) && \
    !defined(__INTEL_COMPILER) && !defined(__CUDA_ARCH__) && !defined(CUCHECK_NO_WRAPPERS)
#pragma GCC system_header

#define CUCHECK_ONLY_INLINE_ \
    extern __inline__ __attribute__((__always_inline__, __gnu_inline__, __artificial__))

/* `name` may be a macro for the function's twin with per-thread streams. */
#define CUCHECK_WRAP_(type, name, parameters, arguments, kind, ...)                             \
    extern type cucheck_real_##name##_ parameters __asm__(CUCHECK_QUOTE_(name));                \
    CUCHECK_ONLY_INLINE_ type name parameters                                                   \
    {                                                                                           \
        const type cucheck_code = cucheck_real_##name##_ arguments;                             \
        if (__builtin_expect(cucheck_code != 0, 0))                                             \
            cucheck_note_refusal_(#name, cucheck_code, CUCHECK_REFUSED_##kind##_, __VA_ARGS__); \
        return cucheck_code;                                                                    \
    }

/* clang-format off */
#ifdef __CUDA_RUNTIME_API_H__

/* Asking is sure to succeed, and so to leave the last error alone, only if the symbol was good. */
CUCHECK_ONLY_INLINE_ size_t cucheck_symbol_size_(cudaError_t _code, const void *_symbol)
{
    size_t _size = 0;
    return _code == cudaErrorInvalidValue && cudaGetSymbolSize(&_size, _symbol) == cudaSuccess
               ? _size : CUCHECK_NO_NUMBER_;
}

/* One row needs no pitch. */
#define CUCHECK_WIDTH_ (_height > 1 ? _width : 0)

CUCHECK_WRAP_(cudaError_t, cudaMemcpy2D,
    (void *_to, size_t _to_pitch, const void *_from, size_t _from_pitch, size_t _width, size_t _height, enum cudaMemcpyKind _kind),
    (_to, _to_pitch, _from, _from_pitch, _width, _height, _kind),
    ROWS, CUCHECK_WIDTH_, _to_pitch, _from_pitch)
CUCHECK_WRAP_(cudaError_t, cudaMemcpy2DAsync,
    (void *_to, size_t _to_pitch, const void *_from, size_t _from_pitch, size_t _width, size_t _height, enum cudaMemcpyKind _kind, cudaStream_t _stream),
    (_to, _to_pitch, _from, _from_pitch, _width, _height, _kind, _stream),
    ROWS, CUCHECK_WIDTH_, _to_pitch, _from_pitch)
CUCHECK_WRAP_(cudaError_t, cudaMemset2D,
    (void *_to, size_t _pitch, int _value, size_t _width, size_t _height),
    (_to, _pitch, _value, _width, _height),
    ROWS, CUCHECK_WIDTH_, _pitch, CUCHECK_NO_NUMBER_)
CUCHECK_WRAP_(cudaError_t, cudaMemset2DAsync,
    (void *_to, size_t _pitch, int _value, size_t _width, size_t _height, cudaStream_t _stream),
    (_to, _pitch, _value, _width, _height, _stream),
    ROWS, CUCHECK_WIDTH_, _pitch, CUCHECK_NO_NUMBER_)
CUCHECK_WRAP_(cudaError_t, cudaMemcpy2DToArray,
    (cudaArray_t _to, size_t _x, size_t _y, const void *_from, size_t _pitch, size_t _width, size_t _height, enum cudaMemcpyKind _kind),
    (_to, _x, _y, _from, _pitch, _width, _height, _kind),
    ROWS, CUCHECK_WIDTH_, CUCHECK_NO_NUMBER_, _pitch)
CUCHECK_WRAP_(cudaError_t, cudaMemcpy2DFromArray,
    (void *_to, size_t _pitch, cudaArray_const_t _from, size_t _x, size_t _y, size_t _width, size_t _height, enum cudaMemcpyKind _kind),
    (_to, _pitch, _from, _x, _y, _width, _height, _kind),
    ROWS, CUCHECK_WIDTH_, _pitch, CUCHECK_NO_NUMBER_)

/* Beside an array, the width counts its elements. */
#define CUCHECK_SLICE_WIDTH_ \
    (_copy && !_copy->srcArray && !_copy->dstArray && _copy->extent.height > 1 ? _copy->extent.width : 0)

CUCHECK_WRAP_(cudaError_t, cudaMemcpy3D, (const struct cudaMemcpy3DParms *_copy), (_copy),
    ROWS, CUCHECK_SLICE_WIDTH_, _copy ? _copy->dstPtr.pitch : 0, _copy ? _copy->srcPtr.pitch : 0)
CUCHECK_WRAP_(cudaError_t, cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *_copy, cudaStream_t _stream), (_copy, _stream),
    ROWS, CUCHECK_SLICE_WIDTH_, _copy ? _copy->dstPtr.pitch : 0, _copy ? _copy->srcPtr.pitch : 0)

CUCHECK_WRAP_(cudaError_t, cudaMemcpyToSymbol,
    (const void *_symbol, const void *_from, size_t _count, size_t _offset, enum cudaMemcpyKind _kind),
    (_symbol, _from, _count, _offset, _kind),
    SYMBOL, _count, _offset, cucheck_symbol_size_(cucheck_code, _symbol))
CUCHECK_WRAP_(cudaError_t, cudaMemcpyToSymbolAsync,
    (const void *_symbol, const void *_from, size_t _count, size_t _offset, enum cudaMemcpyKind _kind, cudaStream_t _stream),
    (_symbol, _from, _count, _offset, _kind, _stream),
    SYMBOL, _count, _offset, cucheck_symbol_size_(cucheck_code, _symbol))
CUCHECK_WRAP_(cudaError_t, cudaMemcpyFromSymbol,
    (void *_to, const void *_symbol, size_t _count, size_t _offset, enum cudaMemcpyKind _kind),
    (_to, _symbol, _count, _offset, _kind),
    SYMBOL, _count, _offset, cucheck_symbol_size_(cucheck_code, _symbol))
CUCHECK_WRAP_(cudaError_t, cudaMemcpyFromSymbolAsync,
    (void *_to, const void *_symbol, size_t _count, size_t _offset, enum cudaMemcpyKind _kind, cudaStream_t _stream),
    (_to, _symbol, _count, _offset, _kind, _stream),
    SYMBOL, _count, _offset, cucheck_symbol_size_(cucheck_code, _symbol))

#define CUCHECK_PITCHED_(value, otherwise) \
    (_resource && _resource->resType == cudaResourceTypePitch2D ? (size_t)(value) : (otherwise))

CUCHECK_WRAP_(cudaError_t, cudaCreateTextureObject,
    (cudaTextureObject_t *_texture, const struct cudaResourceDesc *_resource, const struct cudaTextureDesc *_sampling, const struct cudaResourceViewDesc *_view),
    (_texture, _resource, _sampling, _view),
    TEXTURE, CUCHECK_PITCHED_(_resource->res.pitch2D.pitchInBytes, 0),
    CUCHECK_PITCHED_(_resource->res.pitch2D.devPtr,
                     _resource && _resource->resType == cudaResourceTypeLinear ? (size_t)_resource->res.linear.devPtr : 0), 0)
#endif

#ifdef _CUFFT_H_
CUCHECK_WRAP_(cufftResult, cufftExecC2C, (cufftHandle _plan, cufftComplex *_in, cufftComplex *_out, int _direction),
    (_plan, _in, _out, _direction), TRANSFORM, sizeof *_in, (size_t)_in, (size_t)_out)
CUCHECK_WRAP_(cufftResult, cufftExecR2C, (cufftHandle _plan, cufftReal *_in, cufftComplex *_out),
    (_plan, _in, _out), TRANSFORM, sizeof *_out, (size_t)_in, (size_t)_out)
CUCHECK_WRAP_(cufftResult, cufftExecC2R, (cufftHandle _plan, cufftComplex *_in, cufftReal *_out),
    (_plan, _in, _out), TRANSFORM, sizeof *_in, (size_t)_in, (size_t)_out)
CUCHECK_WRAP_(cufftResult, cufftExecZ2Z, (cufftHandle _plan, cufftDoubleComplex *_in, cufftDoubleComplex *_out, int _direction),
    (_plan, _in, _out, _direction), TRANSFORM, sizeof *_in, (size_t)_in, (size_t)_out)
CUCHECK_WRAP_(cufftResult, cufftExecD2Z, (cufftHandle _plan, cufftDoubleReal *_in, cufftDoubleComplex *_out),
    (_plan, _in, _out), TRANSFORM, sizeof *_out, (size_t)_in, (size_t)_out)
CUCHECK_WRAP_(cufftResult, cufftExecZ2D, (cufftHandle _plan, cufftDoubleComplex *_in, cufftDoubleReal *_out),
    (_plan, _in, _out), TRANSFORM, sizeof *_in, (size_t)_in, (size_t)_out)
#endif
/* clang-format on */

#endif

CUCHECK_END_C_

#endif
