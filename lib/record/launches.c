/* Reading the launches, and the nodes of the graphs among them. */
#include "record/reading.h"

#include <string.h>

enum { REMEMBERED_GRAPHS = 64, MOST_NODES_VISITED = 4 * KEPT_NODES };

static const struct launch *launch_at(const struct record *record, uint64_t number)
{
    const struct launch *const entry = &record->launches.entries[number % KEPT_LAUNCHES];
    return entry->number == number + 1 ? entry : NULL;
}

static const struct recorded_context *context_of(const struct record *record,
                                                 const struct launch *launch)
{
    const size_t number = launch->state == LAUNCH_QUEUED
                              ? record->queues[launch->queue % MAX_QUEUES].context
                              : record->context_count == 2;
    return &record->contexts[number % MAX_RECORDED_CONTEXTS];
}

static bool is_finished(const struct record *record, const struct launch *launch)
{
    return launch->state == LAUNCH_QUEUED && was_awaited(record, launch->queue, launch->tick);
}

static bool are_sound(const struct parameters *all)
{
    bool fit = all->count <= MAX_PARAMETERS && all->size <= MAX_ARGUMENT_BYTES;
    for (size_t i = 0; fit && i < all->count; i++)
        fit = all->each[i].offset + all->each[i].size <= all->size;
    return fit;
}

static void read_kernel(const struct record *record, const struct launch *entry,
                        const unsigned char *arguments, struct run *run)
{
    const struct kernel *const kernel = in_store(&record->store, entry->kernel);
    const bool has_arguments =
        arguments && kernel->has_parameters && are_sound(&kernel->parameters);
    run->symbol = in_store(&record->store, kernel->symbol);
    run->kernel_hash = kernel->hash;
    run->is_copy = kernel->is_copy;
    run->shape = entry->shape;
    run->parameters = has_arguments ? &kernel->parameters : NULL;
    run->arguments = has_arguments ? arguments : NULL;
}

static struct run read_launch(const struct record *record, const struct launch *launch,
                              uint64_t number)
{
    struct run run = {.moment = number,
                      .is_finished = is_finished(record, launch),
                      .site = launch->site,
                      .context = context_of(record, launch)};
    if (launch->state == LAUNCH_QUEUED) {
        run.queue = launch->queue;
        run.mark = launch->mark;
        run.place = place_in_queue(record, launch->queue, launch->mark, launch->tick);
    }
    const bool is_kept =
        are_arguments_kept(launch->arguments, record->launches.cursor, KEPT_LAUNCHES);
    read_kernel(record, launch,
                is_kept ? record->launches.bytes + argument_offset(launch->arguments, KEPT_LAUNCHES)
                        : NULL,
                &run);
    run.is_node = run.has_lost_nodes = launch->kernel == GRAPH_KERNEL;
    return run;
}

static uint64_t first_node_of(const struct launch *launch)
{
    return launch->shape.grid[0] | (uint64_t)launch->shape.grid[1] << 32U;
}

static uint64_t node_count_of(const struct launch *launch)
{
    return launch->shape.grid[2] <= KEPT_NODES ? launch->shape.grid[2] : 0;
}

static bool visit_nodes(const struct record *record, const struct launch *launch,
                        const struct run *graph, run_visitor *visit, void *data)
{
    bool has_lost_some = false;
    bool has_kernel = false;
    for (uint64_t i = node_count_of(launch); i-- > 0;) {
        const uint64_t number = first_node_of(launch) + i;
        const struct launch *const node = &record->nodes.entries[number % KEPT_NODES];
        struct run run = *graph;
        has_lost_some |= node->number != number + 1;
        if (node->number != number + 1)
            continue;
        const bool is_kept = node->tick <= graph->moment &&
                             are_arguments_kept(node->arguments, record->nodes.cursor, KEPT_NODES);
        read_kernel(record, node,
                    is_kept ? record->nodes.bytes + argument_offset(node->arguments, KEPT_NODES)
                            : NULL,
                    &run);
        run.node_site = node->site;
        run.captured = record->has_arrays ? record->captures_of_nodes[number % KEPT_NODES] : 0;
        run.has_lost_nodes = false;
        has_kernel |= !run.is_copy;
        if (!visit(&run, data))
            return false;
    }
    return (has_kernel && !has_lost_some) || visit(graph, data);
}

struct seen_graphs {
    size_t count;
    uint64_t first_nodes[REMEMBERED_GRAPHS];
};

static bool is_repeat(struct seen_graphs *seen, const struct launch *launch)
{
    for (size_t i = 0; i < seen->count && i < REMEMBERED_GRAPHS; i++)
        if (seen->first_nodes[i] == first_node_of(launch) && launch->shape.grid[2])
            return true;
    seen->first_nodes[seen->count++ % REMEMBERED_GRAPHS] =
        launch->shape.grid[2] ? first_node_of(launch) : UINT64_MAX;
    return false;
}

enum selection { NEWEST_OF_EACH_GRAPH, ALL_UNFINISHED };

static size_t visit_launches(const struct record *record, enum selection selection,
                             run_visitor *visit, void *data)
{
    const uint64_t end = moment_now(record);
    struct seen_graphs seen = {0};
    size_t unfinished = 0;
    uint64_t nodes = 0;
    bool wants_more = true;
    for (uint64_t number = end; number-- > 0 && end - number <= KEPT_LAUNCHES;) {
        const struct launch *const launch = launch_at(record, number);
        if (!launch || launch->state == LAUNCH_NEVER_RAN)
            continue;
        const struct run run = read_launch(record, launch, number);
        unfinished += !run.is_finished;
        const bool is_left_out =
            selection == ALL_UNFINISHED ? run.is_finished : run.is_node && is_repeat(&seen, launch);
        if (!wants_more || is_left_out)
            continue;
        nodes += run.is_node ? node_count_of(launch) : 0;
        wants_more = run.is_node && nodes <= MOST_NODES_VISITED
                         ? visit_nodes(record, launch, &run, visit, data)
                         : visit(&run, data);
    }
    return unfinished;
}

size_t visit_runs_and_copies(const struct record *record, run_visitor *visit, void *data)
{
    return visit_launches(record, NEWEST_OF_EACH_GRAPH, visit, data);
}

struct visit {
    run_visitor *visitor;
    void *data;
};

static bool visit_kernel(const struct run *run, void *data)
{
    const struct visit *const visit = data;
    return run->is_copy || visit->visitor(run, visit->data);
}

size_t visit_runs(const struct record *record, run_visitor *visit, void *data)
{
    return visit_runs_and_copies(record, visit_kernel, &(struct visit){visit, data});
}

void visit_unfinished_runs(const struct record *record, run_visitor *visit, void *data)
{
    visit_launches(record, ALL_UNFINISHED, visit_kernel, &(struct visit){visit, data});
}

bool has_forgotten_runs(const struct record *record)
{
    const uint64_t end = moment_now(record);
    const struct launch *const oldest =
        end > KEPT_LAUNCHES ? launch_at(record, end - KEPT_LAUNCHES) : NULL;
    if (!oldest || !is_finished(record, oldest))
        return end > KEPT_LAUNCHES;
    /* Another stream may have been left alone since before that. */
    for (const struct queue *queue = record->queues; queue < record->queues + MAX_QUEUES; queue++)
        if (queue->queued && queue->queued < oldest->tick &&
            queue->queued >= queue->done.finished &&
            queue->queued >= record->contexts[queue->context % MAX_RECORDED_CONTEXTS].done.finished)
            return true;
    return false;
}

bool find_run(const struct record *record, uint64_t launch, struct run *run)
{
    const struct launch *const entry = launch ? launch_at(record, launch - 1) : NULL;
    if (entry)
        *run = read_launch(record, entry, launch - 1);
    return entry != NULL;
}
