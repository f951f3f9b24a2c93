#include "sink/fold.h"

#include <stdlib.h>

/* By content: a caller of cucheck_check may reuse one buffer for many sites. */
static bool is_at_site(const struct fold_entry *entry, const cucheck_report *report)
{
    return entry->site.line == report->numbers[CUCHECK_NUMBER_LINE] &&
           entry->code == report->code && entry->library == report->library &&
           strcmp(entry->site.file, report->texts[CUCHECK_TEXT_FILE]) == 0 &&
           strcmp(entry->site.call, report->texts[CUCHECK_TEXT_CALL]) == 0;
}

static struct fold_entry *find(struct fold_entry *entry, const cucheck_report *report)
{
    while (entry && !(entry->fingerprint == report->fingerprint && is_at_site(entry, report)))
        entry = entry->next;
    return entry;
}

static bool has_room(const struct fold_table *table, const struct fold_entry *entry,
                     const cucheck_report *report)
{
    size_t at_site = 0;
    for (; entry; entry = entry->next)
        at_site += is_at_site(entry, report);
    return at_site < MAX_FOLDED_AT_A_SITE && atomic_load(&table->size) < MAX_FOLDED;
}

static const char *keep(char **space, const char *string)
{
    char *const copy = *space;
    *space = stpcpy(copy, string) + 1;
    return copy;
}

static struct fold_entry *make_entry(const cucheck_report *report)
{
    const char *const call = report->texts[CUCHECK_TEXT_CALL];
    const char *const file = report->texts[CUCHECK_TEXT_FILE];
    const char *const function = report->texts[CUCHECK_TEXT_FUNCTION];
    const char *const message = report->texts[CUCHECK_TEXT_MESSAGE];
    struct fold_entry *const entry = calloc(1, sizeof *entry + strlen(call) + strlen(file) +
                                                   strlen(function) + strlen(message) + 4);
    if (!entry)
        return NULL;
    char *space = entry->strings;
    entry->library = report->library;
    entry->code = report->code;
    entry->fingerprint = report->fingerprint;
    entry->site.size = sizeof entry->site;
    entry->site.call = keep(&space, call);
    entry->site.file = keep(&space, file);
    entry->site.function = keep(&space, function);
    entry->site.line = (int)report->numbers[CUCHECK_NUMBER_LINE];
    entry->message = keep(&space, message);
    atomic_init(&entry->shown, 1);
    atomic_init(&entry->count, 1);
    return entry;
}

struct fold_entry *fold_count(struct fold_table *table, const cucheck_report *report,
                              long long *count)
{
    const unsigned long hash =
        (unsigned long)report->numbers[CUCHECK_NUMBER_LINE] * 31 + (unsigned)report->code;
    struct fold_entry *_Atomic *const bucket = &table->buckets[hash % FOLD_BUCKETS];
    struct fold_entry *head = atomic_load(bucket);
    struct fold_entry *entry;
    while (!(entry = find(head, report))) {
        struct fold_entry *const first = has_room(table, head, report) ? make_entry(report) : NULL;
        if (!first)
            return NULL;
        first->next = head;
        if (atomic_compare_exchange_strong(bucket, &head, first)) {
            table->size++;
            return NULL;
        }
        free(first); /* another thread got in, perhaps with this very failure */
    }
    *count = atomic_fetch_add_explicit(&entry->count, 1, memory_order_relaxed) + 1;
    return entry;
}

void fold_clear(struct fold_table *table)
{
    for (size_t i = 0; i < FOLD_BUCKETS; i++) {
        for (struct fold_entry *entry = atomic_exchange(&table->buckets[i], NULL); entry;) {
            struct fold_entry *const next = entry->next;
            free(entry);
            entry = next;
        }
    }
    table->size = 0;
}
