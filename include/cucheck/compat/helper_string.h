/* Drop-in for the CUDA samples' header of this name: command lines and data files. */
#ifndef COMMON_HELPER_STRING_H_
#define COMMON_HELPER_STRING_H_

#include "cucheck_compat.h"

#include <strings.h>
#ifdef __cplusplus
extern "C++" {
#include <fstream>
#include <string>
}
#endif

#ifndef STRCASECMP
#define STRCASECMP strcasecmp
#endif
#ifndef STRNCASECMP
#define STRNCASECMP strncasecmp
#endif
#ifndef STRCPY
#define STRCPY(to, size, from) strcpy(to, from)
#endif
#ifndef FOPEN
#define FOPEN(file, path, mode) ((file) = fopen(path, mode))
#endif
#ifndef FOPEN_FAIL
#define FOPEN_FAIL(result) ((result) == NULL)
#endif
#ifndef SSCANF
#define SSCANF sscanf
#endif
#ifndef SPRINTF
#define SPRINTF sprintf
#endif

/* How many `delimiter`s start the text; 0 if fewer than two characters follow them. */
static __inline__ int stringRemoveDelimiter(char delimiter, const char *text)
{
    int count = 0;
    while (text[count] && text[count] == delimiter)
        count++;
    return text[count] && text[count + 1] ? count : 0;
}

static __inline__ int getFileExtension(char *path, char **extension)
{
    char *const dot = strrchr(path, '.');
    *extension = dot && dot != path ? dot + 1 : CUCHECK_NULL_;
    return *extension ? CUCHECK_CAST_(int, *extension - path) : 0;
}

static __inline__ bool checkCmdLineFlag(int argc, const char **argv, const char *name)
{
    return cucheck_compat_argument_(argc, argv, name, 0) != CUCHECK_NULL_;
}

static __inline__ int getCmdLineArgumentInt(int argc, const char **argv, const char *name)
{
    const char *const text = cucheck_compat_argument_(argc, argv, name, 1);
    return text ? CUCHECK_CAST_(int, strtol(text, CUCHECK_NULL_, 10)) : 0;
}

static __inline__ float getCmdLineArgumentFloat(int argc, const char **argv, const char *name)
{
    const char *const text = cucheck_compat_argument_(argc, argv, name, 1);
    return text ? strtof(text, CUCHECK_NULL_) : 0;
}

static __inline__ bool getCmdLineArgumentString(int argc, const char **argv, const char *name,
                                                char **text)
{
    *text = cucheck_compat_argument_(argc, argv, name, 0);
    return *text != CUCHECK_NULL_;
}

#ifdef __cplusplus
extern "C++" {
template <class CucheckNumber>
inline bool getCmdLineArgumentValue(int argc, const char **argv, const char *name,
                                    CucheckNumber *number)
{
    const char *const text = cucheck_compat_argument_(argc, argv, name, 1);
    if (text && *text)
        *number = static_cast<CucheckNumber>(strtoll(text, nullptr, 10));
    return text != nullptr;
}
}
#endif

/* The caller frees the path. */
static __inline__ char *sdkFindFilePath(const char *name, const char *program)
{
    return cucheck_compat_find_file_(name, program);
}

#endif
