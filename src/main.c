#include "command.h"
#include "summary/summary.h"

#include <cucheck.h>

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

int usage(bool asked_for)
{
    if (!asked_for) {
        fputs("Try `cucheck --help`.\n", stderr);
        return EXIT_USAGE;
    }
    fputs("Usage:\n"
          "  cucheck explain [STATUS... | LINE | FILE...]\n"
          "      What a status, an Xid or a log means. Takes a number (700, cufft 0x8), a\n"
          "      name, a pasted line or log files; with none, reads a log from stdin. It\n"
          "      knows the messages of PyTorch, JAX, vLLM, Triton, TensorRT, NCCL,\n"
          "      nvidia-smi and the container toolkit.\n"
          "  cucheck doctor [--json] [--timeout SECONDS]\n"
          "      Why CUDA does not work here. Gives each step 60 seconds by default.\n"
          "  cucheck run [--dump | --no-dump] [--guard[=exact|before]] [--hang SECONDS]\n"
          "              [--log DIR] [--survive] [--trace] [--keep] [--json]\n"
          "              [--strict[=LIST]] [--fail WHAT] [--leaks] [--expect TEXT]\n"
          "              PROGRAM [ARGUMENT...]\n"
          "      Run a program, and name any kernel that faults, with its line, its launch\n"
          "      and the pointer at fault. Kernels take up to 10% longer. The program gets\n"
          "      its error status, and ends as it would have.\n"
          "      --strict is for tests: any finding fails the run, and so does a CUDA that\n"
          "      cannot start. LIST picks from its checks: calls, for failures that the\n"
          "      program never read; guard; order, for a missing wait; and unwritten.\n"
          "      --expect passes the run only if a report has that status or text.\n"
          "      --no-dump leaves kernels at full speed, and names suspects. That is the default\n"
          "      in a job of several ranks, where --dump asks for the kernel and its line.\n"
          "      --survive fails the run after a fault, even if the program exits with 0.\n"
          "      --guard makes overruns and uses after free fault; allocating is slower.\n"
          "      =exact adds reads just past a buffer's end, and =before those before its start.\n"
          "      --hang reports a wait that makes no progress for that long, and ends it.\n"
          "      --log also writes each process's reports and last state there.\n"
          "      --trace also lists failed driver calls; --keep keeps the GPU core dumps.\n"
          "      --fail makes one call fail: cudaMalloc, its third call as cudaMalloc#3,\n"
          "      a line as solver.cu:42, or fault@solver.cu:57; add =STATUS to choose one.\n"
          "      --leaks fails the run for buffers, streams, events and graphs never freed.\n"
          "  cucheck sweep [--jobs N] [--timeout SECONDS] [--json] PROGRAM [ARGUMENT...]\n"
          "      Make each of a program's allocations, launches and copies fail in turn.\n"
          "      Fails if the program then ignores the failure, crashes, hangs or leaks.\n"
          "  cucheck summary [--json] PATH...\n"
          "      One summary of a job, from the logs of its ranks: who failed first, who\n"
          "      never came to a collective, and where every thread was.\n"
          "  cucheck dump [--json] FILE...\n"
          "      Report the fault in a GPU core dump, or the kernels that were running.\n"
          "  cucheck --help | --version\n",
          stdout);
    return EXIT_SUCCESS;
}

void complain(const char *format, ...)
{
    char raw[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    char escaped[4 * sizeof raw];
    struct text text = text_in(escaped, sizeof escaped);
    text_add_plain(&text, raw);
    fprintf(stderr, "cucheck: %s\n", escaped);
}

static int dispatch(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(int argc, char **argv);
    } commands[] = {{"explain", explain_main}, {"doctor", doctor_main}, {"run", run_main},
                    {"sweep", sweep_main},     {"dump", dump_main},     {"summary", summary_main}};
    const char *const name = argv[0];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcasecmp(name, commands[i].name) == 0)
            return commands[i].run(argc, argv);
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcasecmp(name, "help") == 0)
        return usage(true);
    if (strcmp(name, "--version") == 0) {
        printf("cucheck %s\n", cucheck_version());
        return EXIT_SUCCESS;
    }
    complain("\"%s\" is not a command: use explain, doctor, run, sweep, summary or dump", name);
    return usage(false);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        complain("a command is needed: explain, doctor, run, sweep, summary or dump");
        return usage(false);
    }
    const int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
