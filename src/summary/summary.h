/* One account of a job, from the lines of its logs. docs/jobs.md has its rules. These functions
 * end the command if there is no memory. */
#ifndef SUMMARY_SUMMARY_H
#define SUMMARY_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

struct account;

/* A process that still works this long after a hang or a signal was not ended by it. */
enum { LONGEST_ENDING_S = 300 };

struct account_style {
    bool as_json;
    bool is_partial; /* other commands watch other ranks */
    bool with_threads;
    const char *log_folder; /* may be NULL */
    bool is_from_logs;      /* otherwise a hang's report has just been shown, and is not repeated */
};

int summary_main(int argc, char **argv);

struct account *account_new(void);

/* Takes a report or an event, and keeps no reference to it. The lines of one process come in order.
 * Lines may still be added after the account has been printed. */
void account_add(struct account *account, const json_t *line);

/* False for a healthy job, however slow, and for one that made progress until it was asked to end.
 */
bool account_has_trouble(struct account *account);

void account_print(struct account *account, const struct account_style *style, FILE *out);
void account_free(struct account *account);

#endif
