#ifndef UTIL_RANK_VARIABLES_H
#define UTIL_RANK_VARIABLES_H

/* MPI's come first: under mpirun in a Slurm job, SLURM_PROCID counts launchers, not ranks. */
#define RANK_VARIABLES \
    "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"

#endif
