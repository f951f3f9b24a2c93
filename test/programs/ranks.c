/* ranks CASE: one rank of a job, with the real NCCL and driver or with fake ones. The last rank is
 * the one that goes wrong. The ranks meet through a file in the working folder. */
#include "support/cases.h"
#include "support/nccl_api.h"
#include "support/require.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { COUNT = 1024, LARGE_COUNT = 1 << 20 };

static int rank, size;
static bool is_last;
static nccl_handle world;
static CUstream stream;
static CUdeviceptr buffer;

static int number_in(const char *const names[3])
{
    const char *value = NULL;
    for (int i = 0; !value && i < 3; i++)
        value = getenv(names[i]);
    REQUIRE(value);
    return (int)strtol(value, NULL, 10);
}

static nccl_id share_id(void)
{
    nccl_id id;
    FILE *file = NULL;
    if (rank == 0) {
        REQUIRE(ncclGetUniqueId(&id) == 0 && (file = fopen("id.part", "w")));
        REQUIRE(fwrite(&id, sizeof id, 1, file) == 1 && fclose(file) == 0);
        REQUIRE(rename("id.part", "id") == 0);
    }
    while (!(file = fopen("id", "r")))
        usleep(10000);
    REQUIRE(fread(&id, sizeof id, 1, file) == 1);
    fclose(file);
    return id;
}

static void start_cuda(void)
{
    CUcontext context = NULL;
    char host[16];
    snprintf(host, sizeof host, "host%d", rank);
    setenv("NCCL_HOSTID", host, 1); /* or NCCL refuses two ranks on one GPU */
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxPushCurrent(context));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuMemAlloc(&buffer, 8 * (size_t)LARGE_COUNT));
}

static void join(void)
{
    REQUIRE(ncclCommInitRank(&world, size, share_id(), rank) == 0);
}

static void settle(int status)
{
    while (status == NCCL_IN_PROGRESS)
        REQUIRE(ncclCommGetAsyncError(world, &status) == 0);
    REQUIRE(status == 0);
}

static void sum_in(nccl_handle group, size_t count)
{
    settle(ncclAllReduce(buffer, buffer, count, NCCL_FLOAT32, NCCL_SUM, group, stream));
}

static void await(void)
{
    OK(cuStreamSynchronize(stream));
}

static void sums(int count)
{
    for (int i = 0; i < count; i++) {
        sum_in(world, COUNT);
        await();
    }
}

static void start(void)
{
    join();
    sums(3);
}

static void stay_away(void)
{
    while (is_last)
        sleep(1000);
}

/* As frameworks wait: it gives the group up once NCCL has an error for it. */
static void sum_or_give_up(void)
{
    int status = 0;
    sum_in(world, LARGE_COUNT);
    while (status == 0 && cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) {
        REQUIRE(ncclCommGetAsyncError(world, &status) == 0);
        usleep(1000);
    }
    if (status == 0)
        return;
    ncclCommAbort(world);
    await();
    exit(3);
}

static void exchange(bool receives)
{
    REQUIRE(ncclGroupStart() == 0);
    REQUIRE(ncclSend(buffer, COUNT, NCCL_INT32, (rank + 1) % size, world, stream) == 0);
    REQUIRE(!receives || ncclRecv(buffer + 4 * (size_t)COUNT, COUNT, NCCL_INT32,
                                  (rank + size - 1) % size, world, stream) == 0);
    settle(ncclGroupEnd());
    await();
}

/* Its ranks are in the opposite order. */
static nccl_handle split(void)
{
    nccl_handle child = NULL;
    REQUIRE(ncclCommSplit(world, 5, size - rank, &child, NULL) == 0);
    sum_in(child, COUNT);
    await();
    return child;
}

static void join_without_blocking(void)
{
    nccl_config config = NCCL_NON_BLOCKING;
    settle(ncclCommInitRankConfig(&world, size, share_id(), rank, &config));
    sums(3);
}

static void broadcast(size_t count, int type)
{
    REQUIRE(ncclBroadcast(buffer, buffer, count, type, 0, world, stream) == 0);
    await();
}

static void replay_a_sum(void)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    sum_in(world, COUNT);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    for (int i = 0; i < 3; i++)
        OK(cuGraphLaunch(runnable, stream));
    await();
}

static void run_out_of_memory(void)
{
    CUdeviceptr huge = 0;
    if (is_last && cuMemAlloc(&huge, (size_t)1 << 40) != CUDA_SUCCESS)
        exit(2);
}

static void meet_in_mpi(void)
{
#ifdef WITH_MPI
    if (is_last)
        MPI_Barrier(MPI_COMM_WORLD);
#else
    exit(9);
#endif
}

#define CASES(X)                                                                                   \
    X(healthy, start(); exchange(true); REQUIRE(ncclCommDestroy(split()) == 0);                    \
      REQUIRE(ncclCommDestroy(world) == 0))                                                        \
    X(slow, start(); for (int i = 0; i < 2; i++) sleep(is_last ? 2 : 0), sums(1))                  \
    X(endless, start(); fclose(fopen("busy", "w")); for (;;) sums(1))                              \
    X(same_bytes, start();                                                                         \
      broadcast(is_last ? 4 * COUNT : COUNT, is_last ? NCCL_INT8 : NCCL_INT32))                    \
    X(graph, start(); replay_a_sum(); sums(1))                                                     \
    X(skip, start(); stay_away(); sums(1))                                                         \
    X(skip_first, join(); stay_away(); sums(1))                                                    \
    X(skip_joining, stay_away(); join())                                                           \
    X(skip_without_blocking, join_without_blocking(); stay_away(); sums(1))                        \
    X(skip_in_split, start(); nccl_handle child = split(); stay_away(); sum_in(child, 8); await()) \
    X(unequal, start(); sum_in(world, is_last ? COUNT : LARGE_COUNT); await(); sums(1))            \
    X(other_reduction, start();                                                                    \
      REQUIRE(ncclAllReduce(buffer, buffer, COUNT, NCCL_FLOAT32, is_last ? NCCL_MAX : NCCL_SUM,    \
                            world, stream) == 0);                                                  \
      await())                                                                                     \
    X(no_send, start(); exchange(true); stay_away(); exchange(true))                               \
    X(killed, start(); if (is_last) raise(SIGKILL); sum_or_give_up())                              \
    X(out_of_memory, start(); run_out_of_memory(); sum_or_give_up())                               \
    X(in_mpi, start(); meet_in_mpi(); sums(1))
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {CASES(LIST_CASE)};
    const struct named_case *chosen = cases;
    REQUIRE(argc == 2);
    while (strcmp(chosen->name, argv[1]) != 0)
        REQUIRE(++chosen < cases + sizeof cases / sizeof *cases);
    rank = number_in((const char *[]){"RANK", "OMPI_COMM_WORLD_RANK", "OWN_RANK"});
    size = number_in((const char *[]){"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "OWN_SIZE"});
    is_last = rank == size - 1;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    start_cuda();
    chosen->run();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
