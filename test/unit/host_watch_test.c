/* The watch on host memory, with a fake client. Each case runs in a child of its own. */
#include "support/harness.h"

#include "agent/fault/crash.h"
#include "agent/host_watch/host_watch.h"
#include "agent/registry/shared_record.h"
#include "intercept/intercept.h"
#include "os/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { PAGES = 16, DOWNLOAD = true, UPLOAD = false };

static size_t page;
static volatile char *memory;
static volatile char *as_gpu; /* the same bytes, never protected */

static _Atomic enum touch_verdict verdict = TOUCH_CONFLICT;
static atomic_int judged, reported, polled;
static struct host_touch last;
static bool is_gpu_idle = true;

static enum touch_verdict judge(const struct host_touch *touch)
{
    (void)touch;
    judged++;
    errno = EDOM;
    return verdict;
}

/* All memory starts as zeros. */
static struct old_bytes note_early_read(const struct host_touch *touch)
{
    return (struct old_bytes){.start = touch->address, .size = 4, .is_gpu_idle = is_gpu_idle};
}

static void report(const struct host_touch *touch)
{
    volatile char large_frame[1 << 17];
    for (size_t i = 0; i < sizeof large_frame; i += 512)
        large_frame[i] = 0;
    if (reported++ == 0)
        last = *touch;
}

static void note_polling(uint64_t work)
{
    (void)work;
    polled++;
}

static void ignore_record(int descriptor)
{
    (void)descriptor;
}

static void start(void)
{
    static const struct host_watch_client client = {judge, note_early_read, report, note_polling};
    static const struct intercept_client interceptor = {.takes_signal = crash_yield};
    alarm(20);
    page = (size_t)getpagesize();
    const int file = memfd_create("pinned", 0);
    assert_int_equal(ftruncate(file, (off_t)(PAGES * page)), 0);
    memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    as_gpu = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    prepare_record(ignore_record);
    assert_true(open_record());
    prepare_host_watch(&client);
    intercept_start(&interceptor);
}

static bool try_watch(uint64_t work, size_t offset, size_t size, bool is_written)
{
    return watch_host_memory(
        &(struct host_watch){work, (uintptr_t)memory + offset, size, is_written, true, false});
}
#define WATCH(...) assert_true(try_watch(__VA_ARGS__))

static void watch_flag(uint64_t work, size_t offset)
{
    assert_true(watch_host_memory(
        &(struct host_watch){work, (uintptr_t)memory + offset, 4, true, true, true}));
}

/* These ask the kernel, past the hooks. */
static bool can_read(size_t offset)
{
    return syscall(SYS_faccessat, AT_FDCWD, memory + offset, F_OK) == 0 || errno != EFAULT;
}

static bool can_write(size_t offset)
{
    return syscall(SYS_getrandom, memory + offset, 1, 0) == 1;
}

static _Thread_local uint64_t finished_work;

static bool is_finished(uint64_t work)
{
    return work == finished_work;
}

static void finish(uint64_t work)
{
    finished_work = work;
    end_host_watches(is_finished);
}

static pthread_t start_thread(void *(*run)(void *), void *data)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run, data), 0);
    return thread;
}

static void expect_status(void (*body)(void), int status)
{
    const struct child child = run_child(body);
    if (child.status != status)
        fail_msg("status %d, not %d: %s", child.status, status, child.errors);
}

#define CASE_ENDING(name, status)              \
    static void name##_body(void);             \
    static void name##_child(void)             \
    {                                          \
        start();                               \
        name##_body();                         \
    }                                          \
    TEST(name)                                 \
    {                                          \
        expect_status(name##_child, (status)); \
    }                                          \
    static void name##_body(void)
#define CASE(name) CASE_ENDING(name, 0)

__attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static char
read_byte(const volatile char *address)
{
    return *address;
}

static const struct saved_frames *reported_frames(void)
{
    return frames_of(&(struct saved_stack){&record_in_use()->store, last.site});
}

CASE(an_early_read_is_reported_once_with_its_stack)
{
    as_gpu[page + 5] = 7;
    WATCH(1, 0, 3 * page, DOWNLOAD);
    WATCH(1, 8 * page, 64, DOWNLOAD);
    errno = EPIPE;
    read_byte(memory + page + 5);
    assert_int_equal(*(volatile int *)&errno, EPIPE);
    settle_host_touches();
    assert_int_equal(memory[page + 5] + memory[8 * page], 7);
    assert_int_equal(reported, 1);
    assert_true(last.work == 1 && last.address == (uintptr_t)memory + page + 5 && !last.is_write);
    assert_in_range(reported_frames()->each[0].place - (uintptr_t)read_byte, 1, 32);
    assert_true(reported_frames()->count > 3);
}

CASE(an_uploads_source_may_be_read_but_not_written)
{
    WATCH(1, 0, 64, UPLOAD);
    assert_int_equal(memory[3], 0);
    assert_int_equal(judged, 0);
    memory[3] = 9;
    assert_true(reported == 1 && last.is_write && as_gpu[3] == 9);
}

CASE(an_ordered_touch_ends_the_watch_quietly)
{
    verdict = TOUCH_ORDERED;
    WATCH(1, 0, 2 * page, DOWNLOAD);
    memory[0] = 1;
    assert_true(judged == 1 && reported == 0 && can_write(page));
}

CASE(ending_a_watch_leaves_what_others_need)
{
    WATCH(1, 0, 2 * page + 8, DOWNLOAD);
    WATCH(2, 2 * page + 8, page, UPLOAD);
    assert_false(can_read(2 * page));
    finish(1);
    assert_true(can_write(page) && can_read(2 * page) && !can_write(2 * page));
    finish(2);
    assert_true(can_write(2 * page) && can_write(3 * page));
}

CASE(only_whole_pages_are_protected_in_the_programs_own_memory)
{
    struct host_watch watch = {1, (uintptr_t)memory + 8, page, true, false, false};
    assert_false(watch_host_memory(&watch));
    watch.size = 2 * page;
    assert_true(watch_host_memory(&watch));
    assert_true(can_write(8) && !can_read(page) && can_write(2 * page));
}

CASE(a_full_table_and_unmapped_memory_are_refused)
{
    munmap((char *)memory + 3 * page, page);
    assert_false(try_watch(1, 2 * page, 3 * page, DOWNLOAD));
    assert_true(can_write(2 * page));
    uint64_t count = 0;
    while (count < 1000 && try_watch(count, count, 1, DOWNLOAD))
        count++;
    assert_int_equal(count, 256);
}

CASE(a_copy_past_the_watches_leaves_them_as_they_were)
{
    char copy[8];
    as_gpu[page] = 3;
    WATCH(1, page, 8, DOWNLOAD);
    copy_past_watches(copy, (uintptr_t)memory + page - 4, sizeof copy);
    assert_true(copy[4] == 3 && judged == 0 && !can_read(page) && can_write(0));
}

CASE(a_listeners_touch_is_never_judged)
{
    WATCH(1, 0, 4 * page, DOWNLOAD);
    SCOPED_LISTENING;
    read_byte(memory);
    assert_true(judged == 0 && can_write(3 * page));
}

#ifdef __x86_64__

CASE(a_neighbour_is_let_through_and_the_watch_goes_on)
{
    WATCH(1, 1024, 64, DOWNLOAD);
    WATCH(2, page + 1024, 64, DOWNLOAD);
    for (size_t i = 0; i < 50; i++)
        memory[i] = (char)(memory[1088] + 1);
    __asm__ volatile("movq $-1, (%0)" : : "r"(memory + page - 4) : "memory"); /* on two pages */
    assert_true(judged == 0 && as_gpu[49] == 1 && as_gpu[page + 3] == -1);
    assert_false(can_read(0) || can_read(page));
    verdict = TOUCH_HARMLESS;
    memory[1024] = 1;
    verdict = TOUCH_CONFLICT;
    memory[1025] = 1;
    assert_true(judged == 2 && reported == 1);
}

CASE(a_busy_page_is_given_up_alone)
{
    verdict = TOUCH_HARMLESS;
    WATCH(1, 0, 3 * page, DOWNLOAD);
    volatile char *to = memory + page;
    size_t count = page;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(5) : "memory");
    assert_true(as_gpu[2 * page - 1] == 5 && judged < 300);
    assert_true(!can_read(0) && can_write(page) && !can_read(2 * page));
}

/* glibc aborts if the kernel cannot read a futex. */
CASE(a_page_with_a_mutex_in_use_is_given_up)
{
    WATCH(1, 1024, 64, DOWNLOAD);
    __asm__ volatile("lock incl (%0)" : : "r"(memory) : "memory");
    assert_true(can_write(0));
}

/* Past the sanitizers' own versions. */
static void *libcs(const char *name)
{
    return dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), name);
}

CASE(a_string_beside_the_watch_is_no_touch_but_a_copy_is)
{
    size_t (*const length)(const volatile char *) =
        __extension__(__typeof__(length)) libcs("strlen");
    void *(*const copy)(void *, const volatile void *, size_t) =
        __extension__(__typeof__(copy)) libcs("memcpy");
    memset((char *)as_gpu, 'x', page - 1);
    as_gpu[999] = 0;
    WATCH(1, 1000, page - 1010, DOWNLOAD);
    for (size_t start = 700; start < 1000; start += 37)
        assert_int_equal(length(memory + start), 999 - start);
    assert_int_equal(length(memory + page - 10), 9);
    assert_int_equal(judged, 0);
    char bytes[16];
    copy(bytes, memory + 1000, sizeof bytes);
    settle_host_touches();
    assert_int_equal(reported, 1);
}

CASE(a_single_read_of_a_flag_sees_the_old_bytes_and_is_reported_later)
{
    watch_flag(1, 4);
    as_gpu[3] = 8;
    as_gpu[4] = 9;
    assert_int_equal(memory[4], 0);
    assert_true(reported == 0 && as_gpu[4] == 9 && as_gpu[3] == 8);
    settle_host_touches();
    settle_host_touches();
    assert_true(reported == 1 && polled == 0 && last.site && memory[4] == 9);
}

CASE(reads_are_settled_by_their_bytes)
{
    watch_flag(1, 0);
    read_byte(memory);
    settle_host_touches_in((uintptr_t)memory + 4, page);
    assert_int_equal(reported, 0);
    settle_host_touches_in((uintptr_t)memory, 4);
    assert_int_equal(reported, 1);
}

CASE(a_word_of_a_large_download_may_be_polled)
{
    WATCH(1, 0, 4 * page, DOWNLOAD);
    memset((char *)as_gpu, 1, 4 * page);
    while (!read_byte(memory + 2 * page + 100))
        continue;
    settle_host_touches();
    assert_true(reported == 0 && polled == 1 && can_write(0));
}

__attribute__((noinline)) static size_t count_zeros(size_t size)
{
    size_t zeros = 0;
    for (size_t i = 0; i < size; i++)
        zeros += read_byte(memory + i) == 0;
    return zeros;
}

CASE(a_loop_may_search_a_whole_download_for_a_marker)
{
    WATCH(1, 0, 3 * page, DOWNLOAD);
    memset((char *)as_gpu, 1, 3 * page);
    for (volatile bool is_there = count_zeros(3 * page) == 0; !is_there;)
        is_there = count_zeros(3 * page) == 0;
    settle_host_touches();
    assert_true(reported == 0 && polled == 1);
}

CASE(one_pass_over_a_download_is_reported_at_its_first_read)
{
    WATCH(1, 0, 3 * page, DOWNLOAD);
    memset((char *)as_gpu, 1, 3 * page);
    count_zeros(3 * page);
    assert_true(judged < 20 && can_write(page));
    settle_host_touches();
    assert_true(reported == 1 && polled == 0 && last.address == (uintptr_t)memory);
    assert_int_equal(count_zeros(3 * page), 0);
}

static void *pass_over_page(void *index)
{
    for (size_t i = 0; i < page; i++)
        read_byte(memory + *(size_t *)index * page + i);
    return NULL;
}

CASE(threads_that_each_read_a_part_are_reported)
{
    size_t indices[] = {0, 1, 2, 3};
    pthread_t threads[4];
    WATCH(1, 0, 4 * page, DOWNLOAD);
    memset((char *)as_gpu, 1, 4 * page);
    for (size_t i = 0; i < 4; i++)
        threads[i] = start_thread(pass_over_page, &indices[i]);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    settle_host_touches();
    assert_true(reported == 1 && polled == 0 && count_zeros(4 * page) == 0);
}

CASE(reads_of_one_word_by_two_lines_are_no_polling)
{
    WATCH(1, 0, page, DOWNLOAD);
    read_byte(memory);
    read_byte(memory);
    settle_host_touches();
    assert_true(reported == 1 && polled == 0);
}

CASE(a_write_after_an_early_read_is_reported_as_that_read)
{
    WATCH(1, 0, page, DOWNLOAD);
    read_byte(memory + 8);
    memory[20] = 1;
    assert_true(reported == 1 && !last.is_write && last.address == (uintptr_t)memory + 8);
}

CASE(bytes_that_the_gpu_may_be_using_are_not_put_back)
{
    is_gpu_idle = false;
    WATCH(1, 0, page, DOWNLOAD);
    as_gpu[0] = 5;
    assert_int_equal(read_byte(memory), 5);
    settle_host_touches();
    assert_true(reported == 0 && polled > 0);
}

CASE(the_latest_work_on_the_bytes_is_blamed)
{
    for (uint64_t work = 1; work <= 20; work++)
        WATCH(work * 7 % 20 + 1, 0, page, DOWNLOAD);
    read_byte(memory);
    settle_host_touches();
    assert_true(reported == 1 && last.work == 20);
}

static void leave_if_reported(int signal)
{
    (void)signal;
    _exit(reported == 1 ? 0 : 1);
}

CASE(an_early_read_is_reported_before_an_abort)
{
    signal(SIGABRT, leave_if_reported);
    WATCH(1, 0, page, DOWNLOAD);
    read_byte(memory);
    abort();
}

static pthread_barrier_t barrier;

static void *read_and_linger(void *unused)
{
    read_byte(memory);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

CASE(another_threads_read_of_a_flag_is_reported_only_once_it_has_ended)
{
    pthread_barrier_init(&barrier, NULL, 2);
    watch_flag(1, 0);
    const pthread_t thread = start_thread(read_and_linger, NULL);
    pthread_barrier_wait(&barrier);
    settle_host_touches();
    assert_int_equal(reported, 0);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    settle_host_touches();
    assert_int_equal(reported, 1);
}

#endif

CASE(a_rotated_polling_loop_is_no_conflict)
{
    watch_flag(1, 0);
    as_gpu[0] = 1;
    if (!memory[0])
        while (!read_byte(memory))
            continue;
    settle_host_touches();
    assert_true(reported == 0 && polled > 0 && can_write(0));
}

CASE(a_loop_that_also_queries_the_stream_is_no_conflict)
{
    watch_flag(1, 0);
    read_byte(memory);
    finish(1);
    settle_host_touches();
    assert_int_equal(reported, 0);
}

CASE(a_flag_that_is_given_up_counts_as_polled)
{
    watch_flag(1, 0);
    for (int i = 0; i < 300; i++)
        memory[100] = 1;
    assert_true(polled == 1 && reported == 0);
}

static atomic_int rounds_begun;
enum { POLLING_ROUNDS = 500 };

static void *land_writes(void *unused)
{
    uint64_t seed = 1;
    for (int round = 1; round <= POLLING_ROUNDS; round++) {
        while (rounds_begun < round)
            sched_yield();
        const double due = monotonic_ms() + next_random(&seed) % 100 / 1000.0;
        while (monotonic_ms() < due)
            continue;
        __atomic_store_n(as_gpu, 1, __ATOMIC_SEQ_CST);
    }
    return unused;
}

CASE(a_write_that_lands_at_any_moment_ends_the_polling)
{
    const pthread_t thread = start_thread(land_writes, NULL);
    for (uint64_t round = 1; round <= POLLING_ROUNDS; round++) {
        __atomic_store_n(as_gpu, 0, __ATOMIC_SEQ_CST);
        watch_flag(round, 0);
        rounds_begun++;
        while (!read_byte(memory))
            sched_yield();
        settle_host_touches();
    }
    pthread_join(thread, NULL);
    assert_true(reported == 0 && polled >= POLLING_ROUNDS);
}

CASE(a_forked_child_gets_its_pages_back)
{
    WATCH(1, 0, page, DOWNLOAD);
    if (fork() == 0)
        _exit(can_write(0) ? 0 : 1);
    int status = -1;
    wait(&status);
    assert_true(status == 0 && !can_read(0));
}

static void (*last_step_before_fork)(void);

static void take_last_step(void)
{
    if (last_step_before_fork)
        last_step_before_fork();
}

/* As a library's handler that was registered before ours, and so runs after it. */
static void register_first(void)
{
    pthread_atfork(take_last_step, NULL, NULL);
}
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = register_first;

static atomic_bool is_forking, has_touched;

static void await_touch(void)
{
    is_forking = true;
    while (!has_touched)
        sleep_ms(1);
}

static void *touch_during_fork(void *unused)
{
    while (!is_forking)
        sleep_ms(1);
    finish(1);
    has_touched = true;
    return unused;
}

static void fork_while_a_thread_touches(void)
{
    start();
    WATCH(1, 0, page, DOWNLOAD);
    last_step_before_fork = await_touch;
    const pthread_t thread = start_thread(touch_during_fork, NULL);
    const pid_t child = fork();
    if (child == 0)
        syscall(SYS_exit_group, 0);
    pthread_join(thread, NULL);
    assert_true(wait(NULL) == child && can_write(0));
}

TEST(a_fork_may_wait_for_a_thread_that_needs_the_watches)
{
#ifdef __SANITIZE_THREAD__
    skip(); /* its fork takes locks that the other thread needs */
#endif
    expect_status(fork_while_a_thread_touches, 0);
}

static sigjmp_buf recovery;
static atomic_int own_signals;
static struct sigaction replaced;

static void recover(int number)
{
    (void)number;
    own_signals++;
    siglongjmp(recovery, 1);
}

static void crash(void)
{
    mprotect((char *)memory + 9 * page, page, PROT_NONE);
    read_byte(memory + 9 * page);
}

static void crash_and_recover(void)
{
    if (sigsetjmp(recovery, true) == 0)
        crash();
}

CASE(the_programs_handler_gets_only_its_own_signals)
{
    WATCH(1, 0, 64, DOWNLOAD);
    crash_watch();
    assert_true(signal(SIGSEGV, recover) == SIG_DFL);
    assert_true(signal(SIGSEGV, recover) == recover);
    signal(SIGTRAP, recover);
    memory[100] = 1;
    WATCH(2, page, 64, DOWNLOAD);
    memory[page] = 1;
    assert_true(own_signals == 0 && reported == 1);
    crash_and_recover();
    crash_and_recover();
    if (sigsetjmp(recovery, true) == 0)
        raise(SIGTRAP);
    assert_int_equal(own_signals, 3);
}

CASE_ENDING(a_crash_still_ends_the_process, 128 + SIGSEGV)
{
    crash_watch();
    WATCH(1, 0, 64, DOWNLOAD);
    crash();
}

CASE_ENDING(a_crash_on_a_page_that_the_program_protected_ends_it, 128 + SIGSEGV)
{
    WATCH(1, 9 * page, 64, DOWNLOAD);
    crash();
}

static void crash_again(int number)
{
    (void)number;
    if (own_signals++ > 0)
        _exit(3);
    crash();
}

CASE_ENDING(a_crash_in_the_programs_handler_ends_the_process, 128 + SIGSEGV)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = crash_again}, NULL);
    crash();
}

static void call_replaced(int number, siginfo_t *cause, void *context)
{
    own_signals++;
    replaced.sa_sigaction(number, cause, context);
}

CASE(a_handler_that_came_past_the_hooks_may_call_the_one_before_it)
{
    int (*const unhooked)(int, const struct sigaction *, struct sigaction *) =
        __extension__(__typeof__(unhooked)) dlsym(RTLD_DEFAULT, "sigaction");
    signal(SIGSEGV, recover);
    unhooked(SIGSEGV, &(struct sigaction){.sa_sigaction = call_replaced, .sa_flags = SA_SIGINFO},
             &replaced);
    WATCH(1, 0, 64, DOWNLOAD);
    memory[0] = 1;
    assert_true(reported == 1 && own_signals == 0);
    crash_and_recover();
    assert_int_equal(own_signals, 2);
}

CASE(a_small_alternate_stack_is_enough)
{
    enum { SIZE = 1 << 15, GUARD = 1 << 18 };
    char *const area = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + GUARD, SIZE, PROT_READ | PROT_WRITE);
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = area + GUARD, .ss_size = SIZE}, &before);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK}, NULL);
    WATCH(1, 0, 64, DOWNLOAD);
    memory[0] = 1;
    stack_t after;
    sigaltstack(&before, &after);
    assert_true(reported == 1 && reported_frames()->count > 3);
    assert_true(after.ss_sp == area + GUARD && after.ss_flags == 0);
}

static void *touch_with_signals_blocked(void *unused)
{
    memory[100] = 1;
    memory[page] = 1;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    assert_true(sigismember(&mask, SIGSEGV) && sigismember(&mask, SIGINT));
    return unused;
}

CASE(a_thread_may_block_every_signal)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    WATCH(1, 0, 64, DOWNLOAD);
    WATCH(2, page, 64, DOWNLOAD);
    pthread_join(start_thread(touch_with_signals_blocked, NULL), NULL);
    assert_int_equal(reported, 1);
}

CASE(writing_a_pending_download_to_a_file_works_and_is_reported)
{
    FILE *const file = tmpfile();
    WATCH(1, 8 * page, 4 * page, UPLOAD);
    assert_int_equal(fwrite((char *)memory + 8 * page, page, 4, file), 4);
    assert_true(judged == 0 && !can_write(8 * page));
    WATCH(2, page, 3 * page, DOWNLOAD);
    assert_int_equal(fwrite((char *)memory, page, 4, file), 4);
    assert_true(reported == 1 && last.address == (uintptr_t)memory + page && !last.is_write);
    assert_true(reported_frames()->count > 1);
    fclose(file);
}

CASE(a_receive_is_judged_by_the_bytes_that_came)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    WATCH(1, 16, 16, UPLOAD);
    assert_int_equal(send(ends[0], "12345678", 8, 0), 8);
    assert_int_equal(recv(ends[1], (char *)memory, 64, 0), 8);
    assert_int_equal(judged, 0);
    WATCH(2, page, 16, UPLOAD);
    struct iovec parts[] = {{(char *)memory, 4}, {(char *)memory + page, 4}};
    assert_int_equal(send(ends[0], "12345678", 8, 0), 8);
    assert_int_equal(recvmsg(ends[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0), 8);
    assert_true(reported == 1 && last.work == 2 && last.is_write && as_gpu[page] == '5');
}

static int pipe_ends[2];
static atomic_long reader;

static void *read_from_pipe(void *unused)
{
    reader = syscall(SYS_gettid);
    assert_int_equal(read(pipe_ends[0], (char *)memory, 4), 4);
    return unused;
}

static pthread_t start_blocked_reader(void)
{
    char path[64];
    reader = 0;
    const pthread_t thread = start_thread(read_from_pipe, NULL);
    do {
        sleep_ms(20);
        snprintf(path, sizeof path, "/proc/self/task/%ld/stat", reader);
    } while (!reader || !strstr(read_text(path), ") S "));
    return thread;
}

CASE(a_new_watch_spares_a_call_that_is_under_way)
{
    assert_int_equal(pipe(pipe_ends), 0);
    const pthread_t thread = start_blocked_reader();
    WATCH(1, 64, 2 * page, DOWNLOAD);
    assert_int_equal(write(pipe_ends[1], "abcd", 4), 4);
    pthread_join(thread, NULL);
    assert_true(as_gpu[3] == 'd' && !can_read(page));
}

CASE(a_cancelled_call_keeps_no_watch_away)
{
    assert_int_equal(pipe(pipe_ends), 0);
    const pthread_t thread = start_blocked_reader();
    assert_false(try_watch(1, 64, 64, DOWNLOAD));
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    WATCH(1, 64, 64, DOWNLOAD);
}

enum { STRESS_THREADS = 4, STRESS_ROUNDS = 1500 };

/* Each thread has its own bytes on every page, and uses them rightly. */
static void *use_own_part(void *number)
{
    uint64_t seed = *(const uint64_t *)number;
    const uint64_t work = seed;
    const int zeros = open("/dev/zero", O_RDONLY);
    for (int round = 0; round < STRESS_ROUNDS; round++) {
        const size_t offset = next_random(&seed) % 2 * page + work * 512;
        const char value = (char)(next_random(&seed) | 1U);
        try_watch(work, offset, 64, next_random(&seed) % 2);
        memory[offset + 64] = value;
        if (round % 8 == 0)
            assert_int_equal(read(zeros, (char *)memory + offset + 128, 8), 8);
        finish(work);
        memory[offset] = memory[offset + 64];
        assert_int_equal(as_gpu[offset], value);
    }
    return NULL;
}

CASE(threads_that_share_pages_rightly_are_left_alone)
{
    pthread_t threads[STRESS_THREADS];
    uint64_t numbers[STRESS_THREADS];
    for (size_t i = 0; i < STRESS_THREADS; i++) {
        numbers[i] = i;
        threads[i] = start_thread(use_own_part, &numbers[i]);
    }
    for (size_t i = 0; i < STRESS_THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_true(judged == 0 && can_write(0) && can_write(page));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_early_read_is_reported_once_with_its_stack),
        cmocka_unit_test(an_uploads_source_may_be_read_but_not_written),
        cmocka_unit_test(an_ordered_touch_ends_the_watch_quietly),
        cmocka_unit_test(ending_a_watch_leaves_what_others_need),
        cmocka_unit_test(only_whole_pages_are_protected_in_the_programs_own_memory),
        cmocka_unit_test(a_full_table_and_unmapped_memory_are_refused),
        cmocka_unit_test(a_copy_past_the_watches_leaves_them_as_they_were),
        cmocka_unit_test(a_listeners_touch_is_never_judged),
#ifdef __x86_64__
        cmocka_unit_test(a_neighbour_is_let_through_and_the_watch_goes_on),
        cmocka_unit_test(a_busy_page_is_given_up_alone),
        cmocka_unit_test(a_page_with_a_mutex_in_use_is_given_up),
        cmocka_unit_test(a_string_beside_the_watch_is_no_touch_but_a_copy_is),
        cmocka_unit_test(a_single_read_of_a_flag_sees_the_old_bytes_and_is_reported_later),
        cmocka_unit_test(reads_are_settled_by_their_bytes),
        cmocka_unit_test(a_word_of_a_large_download_may_be_polled),
        cmocka_unit_test(a_loop_may_search_a_whole_download_for_a_marker),
        cmocka_unit_test(one_pass_over_a_download_is_reported_at_its_first_read),
        cmocka_unit_test(threads_that_each_read_a_part_are_reported),
        cmocka_unit_test(reads_of_one_word_by_two_lines_are_no_polling),
        cmocka_unit_test(a_write_after_an_early_read_is_reported_as_that_read),
        cmocka_unit_test(bytes_that_the_gpu_may_be_using_are_not_put_back),
        cmocka_unit_test(the_latest_work_on_the_bytes_is_blamed),
        cmocka_unit_test(an_early_read_is_reported_before_an_abort),
        cmocka_unit_test(another_threads_read_of_a_flag_is_reported_only_once_it_has_ended),
#endif
        cmocka_unit_test(a_rotated_polling_loop_is_no_conflict),
        cmocka_unit_test(a_loop_that_also_queries_the_stream_is_no_conflict),
        cmocka_unit_test(a_flag_that_is_given_up_counts_as_polled),
        cmocka_unit_test(a_write_that_lands_at_any_moment_ends_the_polling),
        cmocka_unit_test(a_forked_child_gets_its_pages_back),
        cmocka_unit_test(a_fork_may_wait_for_a_thread_that_needs_the_watches),
        cmocka_unit_test(the_programs_handler_gets_only_its_own_signals),
        cmocka_unit_test(a_crash_still_ends_the_process),
        cmocka_unit_test(a_crash_on_a_page_that_the_program_protected_ends_it),
        cmocka_unit_test(a_crash_in_the_programs_handler_ends_the_process),
        cmocka_unit_test(a_handler_that_came_past_the_hooks_may_call_the_one_before_it),
        cmocka_unit_test(a_small_alternate_stack_is_enough),
        cmocka_unit_test(a_thread_may_block_every_signal),
        cmocka_unit_test(writing_a_pending_download_to_a_file_works_and_is_reported),
        cmocka_unit_test(a_receive_is_judged_by_the_bytes_that_came),
        cmocka_unit_test(a_new_watch_spares_a_call_that_is_under_way),
        cmocka_unit_test(a_cancelled_call_keeps_no_watch_away),
        cmocka_unit_test(threads_that_share_pages_rightly_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
