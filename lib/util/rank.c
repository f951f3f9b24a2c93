#include "util/rank.h"

#include "util/text.h"

#include <limits.h>
#include <stdlib.h>

int rank_from(const char *(*variable)(const char *name))
{
    /* The innermost launcher first: the others count launchers, not ranks. RANK is torchrun's, but
     * only for certain beside LOCAL_RANK. */
    static const char *const names[] = {"RANK",        "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK",    "MV2_COMM_WORLD_RANK",  "RANK",
                                        "SLURM_PROCID"};
    for (size_t i = variable("LOCAL_RANK") ? 0 : 1; i < COUNT_OF(names); i++) {
        const char *const value = variable(names[i]);
        char *end = NULL;
        const long rank = value ? strtol(value, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && end != value)
            return (int)rank;
    }
    return -1;
}

static const char *first_set(const char *(*variable)(const char *name), const char *const names[])
{
    for (; *names; names++)
        if (variable(*names) && *variable(*names))
            return variable(*names);
    return NULL;
}

/* The innermost launcher first. SLURM_NTASKS is also set where srun has started no step. */
static const char *const size_names[] = {"WORLD_SIZE",          "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                         "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", NULL};

static int job_size_from(const char *(*variable)(const char *name))
{
    const char *const value = first_set(variable, size_names);
    const long size = value ? strtol(value, NULL, 10) : 0;
    return size > 0 && size <= INT_MAX ? (int)size : 0;
}

/* Not Slurm's step or torchrun's count of restarts, which differ between the hosts of some jobs. */
static const char *job_name_from(const char *(*variable)(const char *name))
{
    static const char *const names[] = {"TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE", "SLURM_JOB_ID",
                                        NULL};
    const char *const name = first_set(variable, names);
    return name ? name : "";
}

bool is_one_of_ranks(const char *(*variable)(const char *name))
{
    if (first_set(variable, size_names))
        return job_size_from(variable) > 1;
    /* A program that spawns its own ranks for PyTorch sets the last. */
    return variable("PMIX_RANK") || variable("PALS_RANKID") || variable("MASTER_ADDR");
}

struct place_in_job place_in_job(const char *(*variable)(const char *name))
{
    struct place_in_job place = {.rank = rank_from(variable), .ranks = job_size_from(variable)};
    FORMAT(place.job, "%s", job_name_from(variable));
    return place;
}
