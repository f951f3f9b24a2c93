#include "agent/host_watch/early_reads.h"

#include "agent/host_watch/table.h"

/* A compiler may peel and unroll a polling loop, and each round may read a few words. */
enum { FIRST_READS = 16, MAX_READERS = 64 };

/* One thread's reads of one watch. */
static struct reader {
    struct host_touch first;
    struct span watched;
    const struct watched_thread *thread;
    uint64_t life;
    bool is_in_pass; /* it has made more reads than these */
    size_t count;
    struct read {
        uint64_t address;
        const void *place;
        uint32_t site;
    } reads[FIRST_READS];
} readers[MAX_READERS];
static atomic_size_t reader_count;

bool has_early_reads(void)
{
    return reader_count > 0;
}

static bool is_own(const struct reader *reader, const struct watched_thread *self)
{
    return self && reader->thread == self && reader->life == self->life;
}

static bool is_followed(const struct reader *reader)
{
    return is_watched_for(reader->first.work, reader->first.address);
}

/* It may be of other work on those bytes, since a loop may download its flag again and again. */
static struct reader *find_reader(const struct watched_thread *self, uint64_t address)
{
    for (struct reader *each = readers; each < readers + reader_count; each++)
        if (is_own(each, self) && span_holds(each->watched, address) && is_followed(each))
            return each;
    return NULL;
}

static void drop_unprovable_reads(void)
{
    for (size_t i = reader_count; i-- > 0;)
        if (!has_pass(readers[i].first.work) && !is_followed(&readers[i]))
            readers[i] = readers[--reader_count];
}

bool is_part_of_pass(const struct watched_thread *self, uint64_t address, const void *place)
{
    const struct reader *const reader = find_reader(self, address);
    if (!reader || !reader->is_in_pass)
        return false;
    for (size_t i = 0; i < reader->count; i++)
        if (reader->reads[i].address == address && reader->reads[i].place == place)
            return false;
    return true;
}

static bool add_read(struct reader *reader, struct read read)
{
    size_t of_same_address = 0;
    for (struct read *each = reader->reads; each < reader->reads + reader->count; each++) {
        const bool is_same = each->address == read.address && each->place == read.place;
        if (is_same && each->site == read.site)
            return false;
        /* A loop's first round may have a stack of its own. */
        if (is_same && reader->count == FIRST_READS)
            each->site = read.site;
        of_same_address += each->address == read.address;
    }
    if (of_same_address == FIRST_READS)
        return false;
    if (reader->count < FIRST_READS) {
        reader->reads[reader->count++] = read;
    } else if (!reader->is_in_pass) {
        /* A loop may search all the data for a marker, so a second pass must still be seen. */
        reader->is_in_pass = true;
        keep_only_page(reader->first.work, reader->watched, reader->first.address);
    }
    return true;
}

bool keep_early_read(const struct watched_thread *self, const struct host_watch *watch,
                     const struct host_touch *touch, const void *place)
{
    drop_unprovable_reads();
    struct reader *reader = find_reader(self, touch->address);
    if (!reader && reader_count == MAX_READERS)
        return false;
    if (!reader) {
        reader = &readers[reader_count++];
        *reader = (struct reader){.first = *touch,
                                  .watched = span_of(watch->start, watch->size),
                                  .thread = self,
                                  .life = self->life};
    }
    return add_read(reader, (struct read){touch->address, place, touch->site});
}

bool find_early_read(const struct watched_thread *self, uint64_t address, struct host_touch *touch)
{
    const struct reader *const reader = find_reader(self, address);
    if (reader)
        *touch = reader->first;
    return reader != NULL;
}

/* Another thread that still runs may be between the first two reads of its loop. This thread's
 * read is preferred, since a pool's workers have no line of the program's on their stacks. */
bool find_settled_read(const struct watched_thread *self, struct span bytes,
                       struct host_touch *touch)
{
    const struct reader *found = NULL;
    drop_unprovable_reads();
    for (const struct reader *each = readers; each < readers + reader_count; each++) {
        const bool is_over = each->is_in_pass || each->life != each->thread->life;
        if (span_holds(bytes, each->first.address) && (is_own(each, self) || is_over) &&
            !(found && is_own(found, self)))
            found = each;
    }
    if (found)
        *touch = found->first;
    return found != NULL;
}

bool has_pass(uint64_t work)
{
    for (const struct reader *each = readers; each < readers + reader_count; each++)
        if (each->first.work == work && each->is_in_pass)
            return true;
    return false;
}

void forget_early_reads_of(uint64_t work)
{
    for (size_t i = reader_count; i-- > 0;)
        if (readers[i].first.work == work)
            readers[i] = readers[--reader_count];
}

void forget_early_reads(void)
{
    reader_count = 0;
}
