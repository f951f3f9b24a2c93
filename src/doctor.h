/* The parts of `cucheck doctor`. */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "child.h"
#include "command.h"

#include <cucheck.h>

#include <limits.h>

enum { MAX_NOTES = 96 };

struct note {
    cucheck_severity severity;
    char topic[16];
    char text[1024];
    char fix[320];
};

struct examination {
    int seconds;        /* for each step */
    int driver_version; /* as 13000; 0 without a driver */
    bool gpu_works;
    char toolkit_nvcc[PATH_MAX]; /* an nvcc in one of the toolkits, or "" */
    size_t count;
    struct note notes[MAX_NOTES];
};

PRINTF_LIKE(5)
void add_note(struct examination *examination, cucheck_severity severity, const char *topic,
              const char *fix, const char *format, ...);

/* "did not answer in 60 s", "crashed: Segmentation fault", or the first line about an error. */
const char *describe_outcome(const struct examination *examination, const struct outcome *outcome,
                             char *buffer, size_t size);

/* In the order in which problems cause one another. */
void examine_driver(struct examination *examination);
void examine_toolkits(struct examination *examination);
void examine_compiler(struct examination *examination);

#endif
