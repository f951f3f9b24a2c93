#include "job/processes.h"

#include "command.h"
#include "util/clock.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct process *find_process(const struct processes *all, int pid)
{
    EACH_PROCESS (each, all)
        if (each->pid == pid && !each->has_ended)
            return each;
    return NULL;
}

struct process *add_process(struct processes *all, int pid)
{
    struct process *const process = malloc(sizeof *process);
    if (!process) {
        complain("there is no memory to follow process %d", pid);
        return NULL;
    }
    *process = (struct process){.next = all->first,
                                .pid = pid,
                                .place.rank = -1,
                                .started_us = wall_clock_us(),
                                .descriptor = open_process(pid),
                                .wait_status = UNKNOWN_STATUS,
                                .link = -1,
                                .lines = json_array()};
    all->first = process;
    return process;
}

void remove_process(struct processes *all, struct process *process)
{
    struct process **link = &all->first;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    if (process->descriptor >= 0)
        close(process->descriptor);
    drop_record(process);
    free_samples(process->samples);
    json_decref(process->lines);
    free(process->begun);
    free(process);
}

void map_record(struct process *process, int file)
{
    struct stat status;
    drop_record(process);
    if (fstat(file, &status) != 0 || status.st_size != sizeof *process->record)
        return;
    const struct record *const record = mmap(NULL, sizeof *record, PROT_READ, MAP_SHARED, file, 0);
    process->record = record == MAP_FAILED ? NULL : record;
}

void drop_record(struct process *process)
{
    if (process->record)
        munmap((void *)process->record, sizeof *process->record);
    process->record = NULL;
}

void free_samples(struct sampled_process *samples)
{
    while (samples) {
        struct sampled_process *const next = samples->next;
        free_thread_sample(samples->threads);
        json_decref(samples->described);
        free(samples);
        samples = next;
    }
}
