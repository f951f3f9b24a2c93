/* An analysis as JSON, with its sentences. The text of an account is printed from that. */
#ifndef SUMMARY_DESCRIBE_H
#define SUMMARY_DESCRIBE_H

#include "json_values.h"
#include "summary/summary.h"
#include "summary/words.h"

/* No list in the JSON is longer. A field NAME_left_out counts the rest. */
enum { MOST_LISTED = 100 };

/* Adds the fields of a report, and the headline. */
void describe_lead(struct analysis *analysis, const struct account_style *style, json_t *account);

void describe_failures(struct analysis *analysis, const struct account_style *style,
                       json_t *account);
void describe_findings(struct analysis *analysis, json_t *account);
void describe_places(struct analysis *analysis, json_t *account);
void describe_stacks(struct analysis *analysis, json_t *account);

/* Adds the hints for the verdict. */
void advise(const struct analysis *analysis, const struct account_style *style, json_t *account);

/* Adds a list, and the count of what is left out of it. */
void put_list(json_t *object, const char *name, json_t *list, size_t total);

struct phrase tell_finding(struct analysis *analysis, const struct finding *finding);

/* Its report, or else its error or its ending. `be` is as for tell_ending. */
struct phrase tell_failure(const struct member *member, const char *be);

/* "cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY for 2 GiB at train.py:12". `bytes` may be UNKNOWN. */
struct phrase tell_failed_call(const struct failed_call *call, int64_t bytes);

/* The ranks that left nothing, or that have no end. */
struct phrase tell_silent(const struct analysis *analysis);
struct phrase tell_unended(const struct list *members);

void print_account(const json_t *account, FILE *out);

#endif
