/* The record's memory. It is a file with no name, so that `cucheck run` can map it too, and a
 * process leaves nothing behind. */
#include "agent/registry/shared_record.h"

#include "intercept/call.h"
#include "os/output.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct record *_Atomic own_shared_record READ_BY_MOST_CALLS;
static void (*announce)(int descriptor);

/* A child that goes on to use CUDA makes its own. */
static void leave_record(void)
{
    own_shared_record = NULL;
}

void prepare_record(void (*on_made)(int descriptor))
{
    announce = on_made;
    pthread_atfork(NULL, NULL, leave_record);
}

static int open_record_file(void)
{
    /* Past `ulimit -f`, even this file would cost a SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof(struct record))
        return -1;
    const int file = memfd_create("cucheck-record", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, sizeof(struct record)) == 0)
        return file;
    close(file);
    return -1;
}

static struct record *map_record(int file)
{
    struct record *const record =
        mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
    if (record == MAP_FAILED)
        return NULL;
    madvise(record, sizeof *record, MADV_DONTFORK);
    madvise(record, sizeof *record, MADV_DONTDUMP);
    record->version = PROTOCOL_VERSION;
    record->address = (uintptr_t)record;
    record->clock = 1;
    record->context_count = 1;
    record->store_used = sizeof(struct kernel); /* so that offset 0 reads as nothing */
    memset(record->launches.entries, 0, sizeof record->launches.entries); /* no page faults later */
    return record;
}

bool open_record(void)
{
    static atomic_bool has_no_room;
    if (has_no_room)
        return false;
    const int file = open_record_file();
    struct record *const record = map_record(file);
    if (!record && !atomic_exchange(&has_no_room, true))
        print_warning("this process is not watched: cannot keep the record: %s", strerror(errno));
    if (record &&
        atomic_compare_exchange_strong(&own_shared_record, &(struct record *){NULL}, record))
        announce(file);
    else if (record)
        munmap(record, sizeof *record);
    if (file >= 0)
        close(file);
    return record != NULL;
}
