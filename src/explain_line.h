/* One line of a log, and the questions that every kind of message asks about it. */
#ifndef EXPLAIN_LINE_H
#define EXPLAIN_LINE_H

#include "explain_sieve.h"
#include "explain_words.h"
#include "util/xid.h"

struct status_finding {
    cucheck_library library; /* CUCHECK_LIB_INVALID for a number that could be any library's */
    int code;
    const char *cause; /* may be NULL */
    const char *hint;  /* replaces the status's own; may be NULL */
};

struct explainer {
    void (*status)(const struct status_finding *finding, void *data);
    /* News of the GPU or its driver. Of those with one `kind`, the first stands for all. */
    void (*health)(const char *kind, const char *text, enum remedy remedy, void *data);
    /* A failure that has no status. */
    void (*message)(const char *text, const char *advice, void *data);
    void *data;
};

/* Messages that are taken apart by code, and not just matched. */
enum form {
    FORM_XID,
    FORM_NO_DEVICES,
    FORM_COMPLAINT,
    FORM_ASSERTION,
    FORM_LOADER,
    FORM_NVML,
    FORM_NAME,
    FORM_NUMBER
};

struct scan {
    const char *line;
    const char *lower; /* the line in lower case */
    bool query;        /* it is all that the user gave, so it may be as bare as "700" */
    struct hits hits;
    struct subject subject;
    const struct explainer *explainer;
};

static inline bool may_have(const struct scan *scan, enum form form)
{
    size_t row = form;
    return next_hit(&scan->hits, TABLE_FORMS, &row) && row == form;
}

/* Each is a list such as "one phrase|another", in lower case. */
struct pattern {
    const char *keys;    /* the line states one of these, */
    const char *with;    /* and has one of these, unless it is NULL, */
    const char *without; /* and none of these */
};

/* Where in `lower` one of the listed phrases starts a word; or NULL. */
const char *find_any(const char *lower, const char *phrases);

/* Like find_any, but passes over advice, such as "if you see CUDA out of memory". */
const char *find_stated(const struct scan *scan, const char *phrases);

bool matches(const struct scan *scan, const struct pattern *pattern);

void visit_status(const struct scan *scan, cucheck_library library, int code);

/* `name` is a status's. */
void visit_cause(const struct scan *scan, const char *name, const char *cause, const char *hint);

#endif
