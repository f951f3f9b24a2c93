/* What the checks `order` and `unwritten` have found. Sites and kernels are the record's. */
#ifndef PROTOCOL_FINDING_H
#define PROTOCOL_FINDING_H

#include "protocol/parameters.h"

enum work_kind {
    NO_WORK,
    WORK_KERNEL,
    WORK_UPLOAD,
    WORK_DOWNLOAD,
    WORK_COPY,
    WORK_FILL,
    WORK_COLLECTIVE,
    WORK_ALLOCATION, /* these two are stream-ordered */
    WORK_FREE,
    WORK_HOST,
    WORK_KIND_COUNT
};

enum stream_kind { STREAM_LEGACY, STREAM_PER_THREAD, STREAM_BLOCKING, STREAM_NON_BLOCKING };

struct stream_name {
    uint64_t key; /* its handle, unless it is a default one */
    uint8_t kind;
};

struct work_name {
    uint8_t kind;
    uint8_t is_node;
    uint32_t site;
    uint32_t node_site;
    uint32_t kernel;
    struct shape shape;
    uint64_t size; /* of all that is no kernel */
    struct stream_name stream;
};

enum { SHOWN_ARGUMENT_BYTES = 256 };

/* One side of a finding. */
struct party {
    struct work_name work;
    uint8_t writes;
    uint8_t has_arguments;
    uint32_t block[3]; /* these two are of the thread that makes the access */
    uint32_t thread[3];
    unsigned char arguments[SHOWN_ARGUMENT_BYTES];
};

struct buffer_name {
    uint64_t start;
    uint64_t size;
    uint32_t born_site;
    uint32_t freed_site;
    uint8_t kind; /* an object_kind */
    uint8_t is_freed;
};

struct race {
    struct party earlier; /* as they were queued */
    struct party later;
    struct buffer_name buffer;
    struct buffer_name former; /* the freed array that the earlier one used in its place, if any */
    uint64_t offset;
    uint8_t is_early_start; /* of a kernel that may overlap the one in front */
};

struct unwritten_use {
    struct party reader;   /* a kernel, or a download of the very bytes */
    struct party download; /* of that kernel's result or else of the bytes, if any */
    struct party writer;   /* of other bytes of the buffer, if any */
    struct buffer_name buffer;
    uint64_t offset;
    uint64_t count;     /* of the bytes in that download that were never written */
    uint32_t host_site; /* where the host has read them, or that result; 0 if it was not seen */
    uint8_t is_index;
    uint8_t is_unfinished; /* the reader was not seen to end */
    uint8_t has_result;    /* the kernel has stored something that it computed from them */
    uint8_t is_grid_short; /* the writer's */
    uint8_t is_grid_rounded_down;
    uint8_t is_proved; /* or else they may be spare room, and the process has failed */
};

/* Uses that may be only spare room. */
enum { KEPT_DOUBTS = 3 };
struct doubts {
    _Atomic uint32_t count;
    struct unwritten_use each[KEPT_DOUBTS];
};

#endif
