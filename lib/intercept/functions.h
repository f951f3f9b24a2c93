/* The driver's functions that are intercepted, and what each is for. */
#ifndef INTERCEPT_FUNCTIONS_H
#define INTERCEPT_FUNCTIONS_H

enum role {
    ROLE_LOOK_UP, /* (name, &function, ...) */
    ROLE_START,   /* of the driver */
    ROLE_CREATE,  /* (&context, ...) */
    ROLE_RETAIN,  /* (&context, device), which may start the primary context */
    ROLE_LAUNCH,
    ROLE_RECORD_EVENT,
    ROLE_WAIT_CONTEXT, /* the three waits change nothing, so they may be made again */
    ROLE_WAIT_STREAM,  /* (stream) */
    ROLE_WAIT_EVENT,
    ROLE_COPY,       /* which waits for the work before it */
    ROLE_ASYNC_COPY, /* or memset; it may block, whatever its name */
    ROLE_FREE,       /* which waits for the whole context */
    ROLE_DESTROY,    /* (context) */
    ROLE_RESET,      /* (device) */
    ROLE_RELEASE,    /* (device), which destroys the primary context if this is its last user */
    ROLE_OTHER
};

/* A row stands for every version of a function, and for its twin with per-thread streams. None has
 * more than MAX_ARGUMENTS parameters, and all of those are integers or pointers. */
struct driver_function {
    const char *name; /* a pattern of the shell; the first row that matches counts */
    enum role role;
};

/* Takes a name with or without _v2 and _ptsz. NULL if it is not intercepted. */
const struct driver_function *find_driver_function(const char *symbol);

#endif
