#include "sink/fold.h"

#include "platform/lock.h"

#include <stdlib.h>

static struct fold_entry *find(struct fold_entry *entry, const cucheck_report *report,
                               unsigned long place)
{
    /* By content: a caller of cucheck_check may reuse one buffer for many sites. */
    for (; entry; entry = entry->next)
        if (entry->site.line == report->numbers[CUCHECK_NUMBER_LINE] &&
            entry->code == report->code && entry->library == report->library &&
            entry->place == place &&
            strcmp(entry->site.file, report->texts[CUCHECK_TEXT_FILE]) == 0 &&
            strcmp(entry->site.call, report->texts[CUCHECK_TEXT_CALL]) == 0)
            return entry;
    return NULL;
}

static struct fold_entry *make_entry(const cucheck_report *report, unsigned long place)
{
    const char *const call = report->texts[CUCHECK_TEXT_CALL];
    const char *const file = report->texts[CUCHECK_TEXT_FILE];
    const char *const function = report->texts[CUCHECK_TEXT_FUNCTION];
    struct fold_entry *const entry =
        calloc(1, sizeof *entry + strlen(call) + strlen(file) + strlen(function) + 3);
    if (!entry)
        return NULL;
    char *const file_copy = stpcpy(entry->strings, call) + 1;
    char *const function_copy = stpcpy(file_copy, file) + 1;
    stpcpy(function_copy, function);
    entry->library = report->library;
    entry->code = report->code;
    entry->place = place;
    entry->site = (cucheck_site){.size = sizeof entry->site,
                                 .call = entry->strings,
                                 .file = file_copy,
                                 .function = function_copy,
                                 .line = (int)report->numbers[CUCHECK_NUMBER_LINE]};
    entry->shown = 1;
    atomic_init(&entry->count, 1);
    return entry;
}

struct fold_entry *fold_count(struct fold_table *table, const cucheck_report *report,
                              unsigned long place, long long *count)
{
    const unsigned long hash =
        (unsigned long)report->numbers[CUCHECK_NUMBER_LINE] * 31 + (unsigned)report->code + place;
    struct fold_entry *_Atomic *const bucket = &table->buckets[hash % FOLD_BUCKETS];
    struct fold_entry *entry = find(atomic_load(bucket), report, place);
    if (!entry) {
        library_lock();
        entry = find(atomic_load(bucket), report, place);
        struct fold_entry *const first =
            !entry && table->size < MAX_FOLDED_SITES ? make_entry(report, place) : NULL;
        if (first) {
            first->next = atomic_load(bucket);
            atomic_store(bucket, first);
            table->size++;
        }
        library_unlock();
    }
    if (entry)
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
