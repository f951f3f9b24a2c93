/* behind_fault healthy|faulty [WAY]: queues a copy, a host function and a callback behind a kernel,
 * waits, and prints what the host has seen of them. It is for the modern fake driver. */
#include "support/fake_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int runs;
static atomic_int callback_status = -1;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *way = "";

static bool is_way(const char *name)
{
    return strcmp(way, name) == 0;
}

static void count_run(void *unused)
{
    (void)unused;
    runs++;
}

static void take_status(CUstream stream, CUresult status, void *unused)
{
    (void)stream;
    (void)unused;
    if (status && is_way("callback_exits"))
        _exit(3);
    pthread_mutex_lock(&mutex);
    callback_status = (int)status;
    pthread_mutex_unlock(&mutex);
}

static void launch(unsigned blocks)
{
    static struct CUfunc_st kernel = {"last_store", 0};
    cuLaunchKernel(&kernel, blocks, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

static void attach_profiler(void)
{
    void *const cupti = dlopen("./libcupti.so.13", RTLD_NOW);
    (__extension__(int (*)(void)) dlsym(cupti, "cuptiActivityEnable"))();
}

static void launch_with_lock_held(void)
{
    for (int i = 0; i < 100; i++) {
        usleep(1000);
        pthread_mutex_lock(&mutex);
        launch(1);
        pthread_mutex_unlock(&mutex);
    }
}

/* Returns in a child, which this process traces until it ends. */
static void become_traced(void)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        exit(77);
    if (child == 0)
        return;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
        ptrace(PTRACE_CONT, child, NULL, (long)WSTOPSIG(status));
    exit(WEXITSTATUS(status));
}

static int count_mappings(void)
{
    int count = 0;
    FILE *const maps = fopen("/proc/self/maps", "r");
    for (int c; maps && (c = getc(maps)) != EOF;)
        count += c == '\n';
    if (maps)
        fclose(maps);
    return count;
}

static void use_many_contexts(void)
{
    static int word;
    int before = 0;
    for (int i = 0; i < 100; i++) {
        CUcontext context = NULL;
        cuCtxCreate_v2(&context, 0, 0);
        launch(1);
        cuStreamWriteValue32(NULL, (uintptr_t)&word, 1, 0);
        cuCtxDestroy(context);
        before = i == 10 ? count_mappings() : before;
    }
    printf("%d more mappings\n", count_mappings() - before);
}

/* More of them, and faster, than get a gate. */
static void download_often(void)
{
    static int word;
    for (int i = 0; i < 20000; i++)
        cuMemcpyAtoHAsync(&word, NULL, 0, sizeof word, NULL);
}

static void launch_graph_with_download(void)
{
    static int word;
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    CUgraphExec runnable = NULL;
    const CUDA_MEMCPY3D copy = {.dstMemoryType =
                                    is_way("graph") ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY,
                                .dstHost = &word};
    cuGraphCreate(&graph, 0);
    cuGraphAddMemcpyNode(&node, graph, NULL, 0, &copy, NULL);
    cuGraphInstantiateWithFlags(&runnable, graph, 0);
    cuGraphLaunch(runnable, NULL);
}

int main(int argc, char **argv)
{
    static int result = 42;
    CUcontext context = NULL;
    way = argc > 2 ? argv[2] : "";
    if (is_way("traced"))
        become_traced();
    cuDevicePrimaryCtxRetain(&context, 0);
    launch(1);
    if (is_way("many_contexts"))
        use_many_contexts();
    if (is_way("profiled") || is_way("locked"))
        attach_profiler();
    if (strstr(way, "graph"))
        launch_graph_with_download();
    if (strstr(way, "loop"))
        download_often();
    if (is_way("loop_wait_rest"))
        cuStreamSynchronize(NULL);
    if (strstr(way, "rest"))
        usleep(200000);
    launch(strcmp(argv[1], "faulty") == 0 ? FAKE_FAULT : 1);
    cuMemcpyAtoHAsync(&result, NULL, 0, sizeof result, NULL);
    cuLaunchHostFunc(NULL, count_run, NULL);
    cuStreamAddCallback(NULL, take_status, NULL, 0);
    if (is_way("locked"))
        launch_with_lock_held();
    while (is_way("callback_exits"))
        pause();
    const CUresult status = cuStreamSynchronize(NULL);
    for (int ms = 0; ms < 1000 && callback_status < 0; ms++)
        usleep(1000);
    printf("wait %d, callback %d, %d runs, result %d\n", status, callback_status, runs, result);
    fflush(stdout);
    if (is_way("again"))
        execl(argv[0], argv[0], argv[1], NULL);
    return 0;
}
