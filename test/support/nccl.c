/* A fake libnccl.so.2, on the modern fake driver. Its ranks see each other's calls as files in the
 * working folder. As with the real one, joining and a group's first operation hold the host until
 * all ranks are there; later operations are kernels that finish once all have asked for the same;
 * a peer's death is a remote error; and an abort ends the kernels. */
#include "support/fake_driver.h"
#include "support/nccl_api.h"
#include "support/require.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

enum { MOST_RANKS = 8, MOST_IN_FLIGHT = 64, NAME_SIZE = 96 };

struct nccl_communicator {
    char name[NAME_SIZE / 2];
    int size, rank;
    bool is_blocking;
    atomic_bool is_aborted;
    int collectives, splits, sends[MOST_RANKS], receives[MOST_RANKS];
    CUstream unlaunched; /* the stream of a kernel that ncclCommGetAsyncError is to launch */
};

/* Each kernel waits for the files NAME.RANK of these ranks. */
static struct awaited {
    nccl_handle group;
    char name[NAME_SIZE];
    int first_rank, last_rank;
} kernels[MOST_IN_FLIGHT], in_calls;
static atomic_size_t launched, finished;
static int depth;
static CUstream stream_of_calls;

static int open_file(const char *name, int rank, int flags)
{
    char path[NAME_SIZE + 16];
    snprintf(path, sizeof path, "%s.%d", name, rank);
    return open(path, O_RDONLY | O_CLOEXEC | flags, 0600);
}

static bool have_all_come(const struct awaited *awaited)
{
    for (int rank = awaited->first_rank; rank <= awaited->last_rank; rank++)
        if (close(open_file(awaited->name, rank, 0)) != 0)
            return awaited->group->is_aborted;
    return true;
}

static void await_all(const struct awaited *awaited)
{
    while (!have_all_come(awaited))
        usleep(1000);
}

static void *run_kernels(void *unused)
{
    for (;; usleep(1000))
        if (finished < launched && have_all_come(&kernels[finished % MOST_IN_FLIGHT]))
            finished += fake_finish_work();
    return unused;
}

static void launch(CUstream stream)
{
    static struct CUfunc_st kernel = {"_Z21ncclDevKernel_GenericPv", 1};
    static pthread_t thread;
    CUdeviceptr argument = 0;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    OK(cuStreamIsCapturing(stream, &capture));
    REQUIRE(thread || pthread_create(&thread, NULL, run_kernels, NULL) == 0);
    fake.is_slow = true;
    OK(cuLaunchKernel(&kernel, 1, 1, 1, 96, 1, 1, 0, stream, (void *[]){&argument}, NULL));
    fake.is_slow = false;
    kernels[launched % MOST_IN_FLIGHT] = in_calls;
    launched += capture == CU_STREAM_CAPTURE_STATUS_NONE;
}

static int end_calls(CUstream stream)
{
    stream_of_calls = stream;
    if (depth > 0)
        return 0;
    if (!in_calls.group->is_blocking) {
        in_calls.group->unlaunched = stream;
        return NCCL_IN_PROGRESS;
    }
    launch(stream);
    return 0;
}

static int collective(nccl_handle group, const char *kind, size_t count, int type, CUstream stream)
{
    in_calls = (struct awaited){group, "", 0, group->size - 1};
    snprintf(in_calls.name, NAME_SIZE, "%s-%d-%s-%zu", group->name, ++group->collectives, kind,
             type == NCCL_INT8 ? count : 4 * count);
    close(open_file(in_calls.name, group->rank, O_CREAT));
    if (group->collectives == 1)
        await_all(&in_calls);
    return end_calls(stream);
}

int ncclAllReduce(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int reduction,
                  nccl_handle group, CUstream stream)
{
    return collective(group, "reduce", count, type, stream);
}

int ncclBroadcast(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int root,
                  nccl_handle group, CUstream stream)
{
    return collective(group, "broadcast", count, type, stream);
}

int ncclSend(CUdeviceptr from, size_t count, int type, int peer, nccl_handle group, CUstream stream)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s-to-%d-%d", group->name, peer, ++group->sends[peer]);
    close(open_file(name, group->rank, O_CREAT));
    in_calls = (struct awaited){group, "", 0, -1};
    return end_calls(stream);
}

int ncclRecv(CUdeviceptr to, size_t count, int type, int peer, nccl_handle group, CUstream stream)
{
    in_calls = (struct awaited){group, "", peer, peer};
    snprintf(in_calls.name, NAME_SIZE, "%s-to-%d-%d", group->name, group->rank,
             ++group->receives[peer]);
    return end_calls(stream);
}

int ncclGroupStart(void)
{
    depth++;
    return 0;
}

int ncclGroupEnd(void)
{
    depth--;
    return end_calls(stream_of_calls);
}

/* Its last byte shows whether a hook has passed all of it on. */
int ncclGetUniqueId(nccl_id *id)
{
    *id = (nccl_id){0};
    snprintf(id->bytes, sizeof id->bytes, "group%d", getpid());
    id->bytes[sizeof id->bytes - 1] = '!';
    return 0;
}

/* A rank holds the lock on its file for as long as it lives. */
static nccl_handle join(const char *name, int size, int rank, const nccl_config *config)
{
    struct awaited all = {calloc(1, sizeof *all.group), "", 0, size - 1};
    REQUIRE(all.group && size <= MOST_RANKS && rank >= 0 && rank < size);
    snprintf(all.group->name, sizeof all.group->name, "%.40s", name);
    snprintf(all.name, sizeof all.name, "%.40s", name);
    all.group->size = size;
    all.group->rank = rank;
    all.group->is_blocking = !config || config->is_blocking;
    REQUIRE(flock(open_file(all.name, rank, O_CREAT), LOCK_EX) == 0);
    await_all(&all);
    return all.group;
}

int ncclCommInitRankConfig(nccl_handle *made, int size, nccl_id id, int rank, nccl_config *config)
{
    REQUIRE(id.bytes[sizeof id.bytes - 1] == '!');
    *made = join(id.bytes, size, rank, config);
    return (*made)->is_blocking ? 0 : NCCL_IN_PROGRESS;
}

int ncclCommInitRank(nccl_handle *made, int size, nccl_id id, int rank)
{
    return ncclCommInitRankConfig(made, size, id, rank, NULL);
}

/* All ranks give one colour, and keys from 1 up. */
int ncclCommSplit(nccl_handle parent, int colour, int key, nccl_handle *made, nccl_config *config)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s+%d", parent->name, ++parent->splits);
    *made = join(name, parent->size, key - 1, config);
    return 0;
}

int ncclCommCount(nccl_handle group, int *size)
{
    *size = group->size;
    return 0;
}

int ncclCommUserRank(nccl_handle group, int *rank)
{
    *rank = group->rank;
    return 0;
}

int ncclCommGetAsyncError(nccl_handle group, int *status)
{
    if (group->unlaunched)
        launch(group->unlaunched);
    group->unlaunched = NULL;
    *status = 0;
    for (int rank = 0; finished < launched && rank < group->size; rank++) {
        const int file = open_file(group->name, rank, 0);
        if (flock(file, LOCK_SH | LOCK_NB) == 0)
            *status = NCCL_REMOTE_ERROR;
        close(file);
    }
    return 0;
}

int ncclCommAbort(nccl_handle group)
{
    group->is_aborted = true;
    return 0;
}

int ncclCommDestroy(nccl_handle group)
{
    return 0;
}

// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
