/* The kinds of message. A scan_ function returns false if it finds nothing, and an add_ function
 * gives the sieve the keys of that kind's table. */
#ifndef EXPLAIN_KINDS_H
#define EXPLAIN_KINDS_H

#include "explain_line.h"

/* Lines that look like a CUDA failure, and are none. */
void add_stock_keys(struct sieve *sieve);
bool is_stock_line(const struct scan *scan);

/* Xids, and the messages of nvidia-smi and the kernel module. */
void add_health_keys(struct sieve *sieve);
bool scan_health(const struct scan *scan);

/* What frameworks, compilers and container runtimes say in place of a status. */
void add_framework_keys(struct sieve *sieve);
bool scan_frameworks(const struct scan *scan);

/* A status's message. */
void add_phrase_keys(struct sieve *sieve);
bool scan_phrases(const struct scan *scan);

/* The same for NVML, with its bindings' names. */
void add_nvml_keys(struct sieve *sieve);
bool scan_nvml(const struct scan *scan);

/* Messages with a detail worth repeating. */
void add_detail_keys(struct sieve *sieve);
bool scan_complaints(const struct scan *scan); /* what cuBLAS and cuSPARSE print */
bool scan_assertion(const struct scan *scan);  /* what a kernel's assert prints */

/* A missing library or symbol. */
void add_loader_keys(struct sieve *sieve);
bool scan_loader(const struct scan *scan);

/* A status's name or number. */
void add_status_keys(struct sieve *sieve);
bool scan_bare(const struct scan *scan);
bool scan_names(const struct scan *scan);
bool scan_numbers(const struct scan *scan, bool only_known);

#endif
