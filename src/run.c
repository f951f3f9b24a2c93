#include "command.h"
#include "run_dumps.h"

#include <cucheck.h>

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses of env(1). */
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static void append_to(const char *variable, const char *item)
{
    const char *const before = getenv(variable);
    char *joined = NULL;
    if (before && *before && asprintf(&joined, "%s:%s", before, item) < 0)
        joined = NULL;
    setenv(variable, joined ? joined : item, 1);
    free(joined);
}

static void preload(const char *path)
{
    if (access(path, R_OK) != 0)
        complain("cannot preload %s: %s", path, strerror(errno));
    else if (strpbrk(path, " :"))
        complain("cannot preload %s: LD_PRELOAD allows no space or colon in a path", path);
    else
        append_to("LD_PRELOAD", path);
}

static void prepare_preloads(bool trace)
{
    Dl_info library;
    char path[PATH_MAX];
    char guard[PATH_MAX];
    if (!dladdr(cucheck_version(), &library) || !realpath(library.dli_fname, path)) {
        complain("cannot find libcucheck's own folder");
        return;
    }
    preload(FORMAT(guard, "%.*scucheck/exit_guard.so", (int)(file_name_of(path) - path), path));
    if (trace) {
        preload(path);
        setenv("CUCHECK_TRACE", "1", 1);
    }
    /* Or AddressSanitizer refuses to start behind them. They replace none of its functions. */
    append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static pid_t start(char **argv, const sigset_t *mask)
{
    struct sigaction on_child;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    const pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    const int error = errno;
    complain("cannot run \"%s\": %s", argv[0], strerror(error));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Returns the child's wait status. */
static int supervise(pid_t child, int signals, struct dump_folder *folder)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        struct pollfd sources[] = {{signals, POLLIN, 0}, {folder->watcher, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), -1);
        struct signalfd_siginfo received;
        /* What the terminal sends has reached the child already. */
        while (read(signals, &received, sizeof received) > 0)
            if (received.ssi_code <= 0 && received.ssi_pid != (unsigned)child &&
                received.ssi_pid != (unsigned)getpid())
                kill(child, (int)received.ssi_signo);
        dumps_update(folder);
    }
    return status;
}

static int end_like(int status, bool faulted)
{
    if (WIFEXITED(status)) {
        if (WEXITSTATUS(status) != 0 || !faulted)
            return WEXITSTATUS(status);
        complain("exiting with 1: the program exited with 0, but one of its processes faulted");
        return EXIT_FAILURE;
    }
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process would only overwrite the child's */
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int run(char **argv, struct dump_folder *folder)
{
    sigset_t passed_on;
    sigset_t before;
    sigfillset(&passed_on);
    sigdelset(&passed_on, SIGTSTP); /* job control must stop this process too */
    sigdelset(&passed_on, SIGTTIN);
    sigdelset(&passed_on, SIGTTOU);
    sigprocmask(SIG_BLOCK, &passed_on, &before);
    const int signals = signalfd(-1, &passed_on, SFD_CLOEXEC | SFD_NONBLOCK);
    const pid_t child = signals < 0 ? -1 : start(argv, &before);
    if (child < 0) {
        complain("cannot start a process: %s", strerror(errno));
        dumps_finish(folder);
        return EXIT_OWN_FAILURE;
    }
    const int status = supervise(child, signals, folder);
    return end_like(status, dumps_finish(folder));
}

int run_main(int argc, char **argv)
{
    static const struct option options[] = {{"trace", no_argument, NULL, 't'},
                                            {"keep", no_argument, NULL, 'k'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct dump_folder folder = {0};
    bool trace = false;
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        if (option == 't')
            trace = true;
        else if (option == 'k')
            folder.keep = true;
        else if (option == 'j')
            setenv("CUCHECK_FORMAT", "json", 1);
        else
            return usage(option == 'h') ? EXIT_OWN_FAILURE : EXIT_SUCCESS;
    }
    if (optind == argc) {
        complain("run needs a program");
        usage(false);
        return EXIT_OWN_FAILURE;
    }
    if (!dumps_prepare(&folder))
        return EXIT_OWN_FAILURE;
    prepare_preloads(trace);
    return run(argv + optind, &folder);
}
