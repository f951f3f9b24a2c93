/* What a watched process knows about its fault, for whoever reports it: the process itself, or
 * `cucheck run`, which gets it over a socket. */
#ifndef PROTOCOL_NOTICE_H
#define PROTOCOL_NOTICE_H

#include "protocol/failed_call.h"
#include "protocol/finding.h"
#include "protocol/injection.h"
#include "protocol/leak.h"
#include "protocol/past_failure.h"
#include "protocol/version.h"
#include "util/rank.h"

#include <limits.h>
#include <stdbool.h>

/* How `cucheck run` tells its processes of its socket, and of the folder for dumps if it wants any.
 * The third is set by --dump, and the fourth by --log. */
#define RUN_VARIABLE "CUCHECK_RUN_"
#define RUN_FOLDER_VARIABLE "CUCHECK_RUN_FOLDER_"
#define RUN_DUMP_VARIABLE "CUCHECK_RUN_DUMP_"
#define RUN_LOG_VARIABLE "CUCHECK_RUN_LOG_"

/* The pid of a process that has started `cucheck run` for itself, as cucheck.enable() does. */
#define RUN_ATTACHED_VARIABLE "CUCHECK_RUN_ATTACHED_"

enum notice_kind {
    NOTICE_RANK,    /* as a rank starts, long before it may use CUDA */
    NOTICE_RECORD,  /* with a descriptor of its record */
    NOTICE_BEGUN,   /* the connection then stays open, and so shows if the process dies */
    NOTICE_PREVIEW, /* these seven are answered with a summary, once the report is out */
    NOTICE_OVER,
    NOTICE_CRASH,
    NOTICE_DAMAGE,
    NOTICE_RACE,
    NOTICE_UNWRITTEN,
    NOTICE_SHORTAGE,    /* a framework ran out of memory, and the program did not recover */
    NOTICE_INTERRUPTED, /* from `cucheck run` itself; it is reported only during a long wait */
    NOTICE_CANDIDATE,   /* the answer is empty unless the request to fail covers that call */
    NOTICE_INJECTED,
    NOTICE_LEAK,         /* the answer is empty for a library's objects, which get no report */
    NOTICE_PAST_FAILURE, /* the answer is empty if it gets no report */
    NOTICE_NO_START,     /* with no failed call in it, it asks whether there is a driver to start */
    NOTICE_VERDICT,      /* the answer is empty unless the run has failed */
    NOTICE_PLACE         /* from `cucheck run` itself; the answer describes that call in JSON */
};

/* Why the driver was not asked for a dump, or was kept from writing one. */
enum dump_obstacle {
    NO_OBSTACLE,
    OBSTACLE_NOT_WANTED,
    OBSTACLE_VARIABLE,
    OBSTACLE_INJECTION,
    OBSTACLE_MPS,
    OBSTACLE_RANKS, /* --dump overrides these five */
    OBSTACLE_UNGATED_WORK,
    OBSTACLE_OLD_DRIVER,
    OBSTACLE_NO_PAGE_FAULTS,
    OBSTACLE_NO_DEBUGGER,
    OBSTACLE_PROFILER,
    OBSTACLE_LOADER,
    OBSTACLE_PIPE
};

/* How the fault came to its end. */
enum fault_ending {
    ENDED_BY_DRIVER,
    ENDED_BY_FORCE, /* the driver gave no status until the agent made it */
    ENDED_BY_ABORT,
    ENDED_BY_ABORT_IN_TEARDOWN,
    ENDED_WITH_PROCESS
};

/* A CPU segfault. */
struct crash {
    uint64_t address;
    struct failed_call call; /* only its site, if it was not in a call of the driver */
};

/* A page that the GPU could not reach. */
struct page_fault {
    uint64_t start;
    uint32_t size; /* 0 if none was seen */
    bool is_write;
    uint8_t processor; /* the kernel driver's number for the GPU */
};

/* Writes into a guarded buffer's slack. */
struct damage {
    uint64_t start;
    uint64_t size;
    struct damaged_span {
        uint64_t first; /* addresses */
        uint64_t last;
        size_t count; /* of bytes */
    } before, after;
    uint32_t site;  /* of the call that found it, or 0 */
    uint32_t users; /* if over 1, that many buffers had its place since `first_moment` */
    uint64_t first_moment;
};

/* Where and when a framework ran out of memory. The record has the rest. */
struct shortage_origin {
    uint32_t site;
    long long time_us;
};

enum { ASSERTION_TEXT_SIZE = 512 };

/* As the driver printed it; long texts are cut. */
struct assertion {
    char condition[ASSERTION_TEXT_SIZE]; /* "" if none was heard */
    char function[ASSERTION_TEXT_SIZE];
    char file[ASSERTION_TEXT_SIZE];
    int line;
};

enum { MAX_WAITERS = 3 };

struct hang {
    bool is_hang;   /* the watchdog says so */
    int signal;     /* or this came during a wait */
    bool has_asked; /* for a dump */
    long long stalled_ms;
    size_t count; /* of all the threads that wait */
    struct waiter {
        int thread;
        bool is_in_nccl;
        bool is_polling;
        bool may_load; /* a kernel, at its first use */
        uint32_t site;
        long long ms;
        char function[FUNCTION_NAME_SIZE];
    } waiters[MAX_WAITERS];
};

struct fault_notice {
    uint32_t version;
    enum notice_kind kind;
    int pid;
    struct place_in_job place;
    int status;            /* that the program gets; 0 if there is none yet */
    bool has_begun;        /* the driver set out to write a dump, so it was a kernel */
    bool may_be_requested; /* unless the user asked for that dump */
    bool has_file;
    bool is_hurried;  /* that dump has zeros for what there was no time to read */
    bool is_reported; /* by the process itself */
    bool is_virtual;  /* its GPU */
    int write_error;  /* errno from writing the dump */
    enum dump_obstacle obstacle;
    enum fault_ending ending;
    struct page_fault page_fault;
    struct assertion assertion;
    struct crash crash;
    struct damage damage;
    struct shortage_origin shortage;
    struct hang hang;
    struct call_place call;
    struct leak leak;
    struct past_failure failure;
    union {
        struct race race;
        struct unwritten_use unwritten;
    };
    char path[PATH_MAX];
};

/* A summary is one line, which may be empty, and then as much of the report's text as fits. */
enum { SUMMARY_SIZE = 8192, SUMMARY_LINE_SIZE = 512 };

/* A message that starts with a brace is no notice, but a copy in JSON of a report that the process
 * has made itself. */
enum { MAX_REPORT_MESSAGE = 1 << 17 };

#endif
