#include "dump/fault.h"

#include <stddef.h>
#include <string.h>

/* In rising order of trust. An error PC is the faulting instruction; lanes have moved past it. */
enum evidence { NO_EVIDENCE, SM_EXCEPTION, BROKEN_WARP, LANE_EXCEPTION, SM_PC, WARP_PC };

struct suspect {
    enum evidence evidence;
    uint64_t pc;
    uint32_t exception;
    struct lane_entry lane;
    size_t lane_table; /* 0 if the warp is gone */
    size_t lane_index;
    size_t warp_table;
    size_t device; /* these two for a suspect from an SM table */
    uint64_t words;
};

static void consider(struct suspect *best, const struct suspect *other)
{
    if (other->evidence > best->evidence)
        *best = *other;
}

/* False if the driver was too old to record an SM's exception. */
static bool examine_sms(struct core_file *core, struct suspect *best)
{
    Elf64_Shdr table;
    struct sm_entry sm;
    bool is_recorded = true;
    for (size_t index = 0; core_next(core, SECTION_SMS, &index, &table);) {
        is_recorded = table.sh_entsize > offsetof(struct sm_entry, exception);
        for (size_t i = 0; core_entry(core, &table, i, &sm, sizeof sm); i++)
            if (sm.exception != EXCEPTION_NONE)
                consider(best, &(struct suspect){.evidence = sm.has_error_pc ? SM_PC : SM_EXCEPTION,
                                                 .pc = sm.has_error_pc ? sm.error_pc : 0,
                                                 .exception = sm.exception,
                                                 .device = table.sh_info,
                                                 .words = sm.words});
    }
    return is_recorded;
}

/* Examines the warp whose lanes are `lanes`. */
static struct suspect examine_warp(struct core_file *core, size_t index, const Elf64_Shdr *lanes)
{
    struct suspect suspect = {.lane_table = index, .warp_table = lanes->sh_link};
    Elf64_Shdr warps;
    struct warp_entry warp;
    if (!core_section(core, lanes->sh_link, SECTION_WARPS, &warps) ||
        !core_entry(core, &warps, lanes->sh_info, &warp, sizeof warp))
        return suspect;

    struct lane_entry lane;
    int best_rank = -1;
    for (size_t i = 0; core_entry(core, lanes, i, &lane, sizeof lane); i++) {
        const bool active = lane.lane < 32 && (warp.active_lanes >> lane.lane & 1U);
        const int rank = 2 * (lane.exception != EXCEPTION_NONE) + active;
        if (rank > best_rank) {
            best_rank = rank;
            suspect.lane = lane;
            suspect.lane_index = i;
        }
    }
    suspect.exception = suspect.lane.exception;
    suspect.pc = warp.has_error_pc ? warp.error_pc : suspect.lane.pc - 1;
    if (warp.has_error_pc)
        suspect.evidence = WARP_PC;
    else if (suspect.exception != EXCEPTION_NONE)
        suspect.evidence = LANE_EXCEPTION;
    else if (warp.is_broken && best_rank >= 0)
        suspect.evidence = BROKEN_WARP;
    return suspect;
}

static void examine_warps(struct core_file *core, struct suspect *best, struct fault *fault)
{
    Elf64_Shdr lanes;
    for (size_t index = 0; core_next(core, SECTION_LANES, &index, &lanes);) {
        const struct suspect warp = examine_warp(core, index, &lanes);
        if (warp.evidence > best->evidence)
            fault->warps_here = 0;
        consider(best, &warp);
        fault->warps += warp.evidence != NO_EVIDENCE;
        fault->warps_here += warp.evidence != NO_EVIDENCE && warp.pc == best->pc;
    }
}

static void read_calls(struct core_file *core, const struct suspect *suspect, struct fault *fault)
{
    Elf64_Shdr table;
    struct call_entry call;
    if (!core_child(core, SECTION_CALLS, suspect->lane_table, suspect->lane_index, &table))
        return;
    while (fault->call_depth < MAX_CALL_DEPTH &&
           core_entry(core, &table, fault->call_depth, &call, sizeof call))
        fault->return_pcs[fault->call_depth++] = call.return_pc;
}

/* `string` must be all zero. .strtab comes before the table of section names. */
static void read_string(struct core_file *core, uint64_t offset, char *string, size_t size)
{
    Elf64_Shdr table;
    size_t index = 0;
    if (!core_next(core, SHT_STRTAB, &index, &table) || offset >= table.sh_size)
        return;
    const uint64_t left = table.sh_size - offset;
    core_read(core, table.sh_offset + offset, string, left < size ? left : size - 1);
}

static void read_device(struct core_file *core, size_t device, struct fault *fault)
{
    Elf64_Shdr table;
    size_t index = 0;
    fault->has_device = core_next(core, SECTION_DEVICES, &index, &table) &&
                        core_entry(core, &table, device, &fault->device, sizeof fault->device);
    if (fault->has_device)
        read_string(core, fault->device.name, fault->device_name, sizeof fault->device_name);
}

bool find_warps_launch(struct core_file *core, size_t warp_table, struct warp_finder *finder)
{
    Elf64_Shdr warps;
    Elf64_Shdr blocks;
    Elf64_Shdr sms;
    Elf64_Shdr grids;
    finder->has_block = finder->has_grid = false;
    if (!core_section(core, warp_table, SECTION_WARPS, &warps) ||
        !core_section(core, warps.sh_link, SECTION_BLOCKS, &blocks) ||
        !core_section(core, blocks.sh_link, SECTION_SMS, &sms))
        return false;
    if (!finder->sm || finder->device != sms.sh_info) {
        struct fault device = {0};
        read_device(core, sms.sh_info, &device);
        finder->device = sms.sh_info;
        finder->sm = device.device.sm_major * 10 + device.device.sm_minor;
        finder->grid_table = core_child(core, SECTION_GRIDS, sms.sh_link, sms.sh_info, &grids);
    }
    finder->has_block =
        core_entry(core, &blocks, warps.sh_info, &finder->block, sizeof finder->block);
    if (!finder->has_block || !finder->grid_table ||
        !core_section(core, finder->grid_table, SECTION_GRIDS, &grids))
        return false;
    for (size_t i = 0;
         !finder->has_grid && core_entry(core, &grids, i, &finder->grid, sizeof finder->grid);
         i++) {
        finder->has_grid = finder->grid.id == finder->block.grid_id;
        finder->grid_index = i;
    }
    return finder->has_grid;
}

/* Returns the device's index. */
static size_t read_launch(struct core_file *core, size_t warp_table, struct fault *fault)
{
    struct warp_finder finder = {0};
    fault->has_grid = find_warps_launch(core, warp_table, &finder);
    fault->has_block = finder.has_block;
    fault->block = finder.block;
    fault->grid = finder.grid;
    fault->grid_table = finder.grid_table;
    fault->grid_index = finder.grid_index;
    return finder.device;
}

bool find_fault(struct core_file *core, struct fault *fault)
{
    struct suspect best = {0};
    *fault = (struct fault){0};
    const bool has_sm_exceptions = examine_sms(core, &best);
    const struct suspect sm = best;
    examine_warps(core, &best, fault);
    if (best.evidence == NO_EVIDENCE && !core->problem)
        core->problem = has_sm_exceptions ? NO_FAULT_RECORDED : NO_FAULT_FROM_OLD_DRIVER;

    fault->pc = best.pc;
    fault->exception = best.exception == EXCEPTION_NONE && best.evidence == WARP_PC
                           ? sm.exception
                           : best.exception;
    if (sm.words && sm.exception == fault->exception)
        read_string(core, sm.words, fault->exception_words, sizeof fault->exception_words);
    fault->is_exact = best.evidence >= SM_PC;
    fault->lane = best.lane;
    fault->lane_table = best.lane_table;
    /* Other faults mark every lane of the warp, guilty or not. */
    fault->has_thread = best.lane.exception == EXCEPTION_ASSERT;
    if (best.lane_table) {
        read_calls(core, &best, fault);
        best.device = read_launch(core, best.warp_table, fault);
    }
    read_device(core, best.device, fault);
    return !core->problem;
}
