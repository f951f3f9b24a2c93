#include "agent/accesses/unchecked.h"

#include "os/output.h"
#include "util/sanitizer_command.h"

#include <stdatomic.h>
#include <unistd.h>

enum { MOST_KERNELS_NAMED = 3 };

static atomic_size_t counts[UNCHECKED_KIND_COUNT];
static const char *_Atomic shared_memory_users[MOST_KERNELS_NAMED + 1];

void count_unchecked(enum unchecked kind)
{
    counts[kind]++;
}

void note_shared_memory_user(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(shared_memory_users); i++) {
        const char *known = NULL;
        if (atomic_compare_exchange_strong(&shared_memory_users[i], &known, symbol) ||
            strcmp(known, symbol) == 0)
            return;
    }
}

static void print_counts(void)
{
    static const struct {
        const char *noun;
        const char *rest;
    } words[] = {
        [UNCHECKED_KERNEL] = {"kernel", "whose code could not be read"},
        [UNCHECKED_PAIR] = {"pair", "of unordered work on one buffer, where a kernel's accesses "
                                    "could not be followed"},
        [UNCHECKED_BEHIND_GATE] = {"pair", "of work that a flag or a host function may order"},
        [UNCHECKED_GRAPH] = {"graph", "whose nodes could not be followed"},
        [UNCHECKED_HOST_MEMORY] = {"use", "of host memory that could not be watched"},
        [UNCHECKED_ALLOCATION] = {"allocation", "that could not be given the pattern"},
        [UNCHECKED_SPARE_ROOM] = {"use", "of unwritten bytes that may be only spare room"},
        [UNCHECKED_FOR_TIME] = {"place", "for which there was no time"},
    };
    char list[768];
    struct text text = text_in(list, sizeof list);
    for (size_t i = 0; i < UNCHECKED_KIND_COUNT; i++)
        if (counts[i])
            text_printf(&text, "%s%zu %s%s %s", text.length ? "; " : "", (size_t)counts[i],
                        words[i].noun, counts[i] == 1 ? "" : "s", words[i].rest);
    if (text.length)
        print_notice("--strict could not check %s", list);
}

static void print_racecheck(void)
{
    const char *symbols[COUNT_OF(shared_memory_users)];
    size_t count = 0;
    for (; count < COUNT_OF(symbols) && shared_memory_users[count]; count++)
        symbols[count] = shared_memory_users[count];
    if (!count)
        return;
    char command[SANITIZER_COMMAND_SIZE];
    struct text text = text_in(command, sizeof command);
    add_sanitizer_command(&text, getpid(), "racecheck", symbols,
                          count <= MOST_KERNELS_NAMED ? count : 0);
    print_notice("--strict does not look at shared memory; for races there, run: %s", command);
}

void print_unchecked(void)
{
    print_counts();
    print_racecheck();
}
