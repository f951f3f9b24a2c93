/* A sweep's results on stdout, as text or as JSON lines. */
#ifndef SWEEP_TABLE_H
#define SWEEP_TABLE_H

#include "sweep/verdict.h"

struct sweep_table {
    bool as_json;
    char *const *program;
    int place_width;
    int call_width;
    size_t counts[OUTCOME_COUNT];
};

void print_heading(struct sweep_table *table, const struct plan *plan);
void print_row(struct sweep_table *table, const struct target *target,
               const struct verdict *verdict);
void print_totals(const struct sweep_table *table, const struct trial *healthy);

size_t count_bad_rows(const struct sweep_table *table);

#endif
