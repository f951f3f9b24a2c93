#include "agent/accesses/graphs.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/buffers.h"
#include "agent/accesses/copies.h"
#include "agent/accesses/graph_nodes.h"
#include "agent/accesses/launches.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/options.h"
#include "agent/accesses/unchecked.h"
#include "agent/order/host.h"
#include "agent/order/races.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "util/hash.h"

#include <stdlib.h>

enum { FIRST_LAUNCHES = 4, MOST_NODES_CHECKED = 1 << 14 };

struct graph {
    struct table_key key;
    struct graph_nodes nodes;
    bool is_outdated;   /* a node has changed in a way that is not known */
    struct clock clock; /* after its last launch, which the next one waits for */
};

struct graph_launch {
    uint32_t count;
    struct launched_node {
        struct pending_work pending;
        struct clock clock;
        uint32_t in_order; /* the node that comes at this place in the graph's order */
    } each[];
};

static struct table graphs;

static struct graph *find_graph(CUgraphExec runnable)
{
    return find_in_table(&graphs, (uintptr_t)runnable, 1);
}

static bool may_signal_host(const struct work *work)
{
    struct buffer_list buffers;
    if (!work || !work->may_signal)
        return false;
    list_buffers_of(work, &buffers);
    for (size_t i = 0; i < buffers.count; i++)
        if (is_visible_to_host(buffers.each[i]))
            return true;
    return false;
}

/* Later changes name the nodes of the first graph, so after an update none is found. */
void learn_graph(CUgraphExec runnable, CUgraph definition, bool is_update)
{
    struct graph_nodes nodes = read_graph_nodes(definition);
    lock_accesses();
    struct graph *const graph = find_or_add_entry(&graphs, (uintptr_t)runnable, sizeof *graph);
    if (graph) {
        const struct graph_nodes old = graph->nodes;
        bool has_disabled = false;
        for (uint32_t i = 0; is_update && i < old.count; i++)
            has_disabled |= old.each[i].is_disabled;
        for (uint32_t i = 0; i < nodes.count; i++)
            nodes.has_hidden_order |= may_signal_host(nodes.each[i].work);
        graph->nodes = nodes;
        graph->is_outdated = has_disabled || (is_update && graph->is_outdated);
        nodes = old;
    }
    unlock_accesses();
    free_graph_nodes(&nodes);
}

static void change_node(struct graph *graph, struct graph_node *node, const struct event *event,
                        struct work **work)
{
    if (event->operation == OP_SWITCH_NODE && event->event) {
        node->event = event->event;
    } else if (event->operation == OP_SWITCH_NODE) {
        node->is_disabled = !event->flags;
    } else if (*work) {
        struct work *const old = node->work;
        node->work = *work;
        *work = old;
        graph->nodes.has_hidden_order |= node->work->is_gate || may_signal_host(node->work);
    } else if (event->details_kind != PARAMETER_HOST_NODE) {
        graph->is_outdated = true;
    }
}

void change_graph_node(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    struct work *work = new_node_work(event);
    if (work)
        work->name.node_site = site_of_call(record_in_use(), call);
    lock_accesses();
    struct graph *const graph = find_graph(event->graph);
    uint32_t place = 0;
    while (graph && place < graph->nodes.count && graph->nodes.each[place].handle != event->node)
        place++;
    if (graph && place < graph->nodes.count)
        change_node(graph, &graph->nodes.each[place], event, &work);
    else if (graph)
        graph->is_outdated = true;
    unlock_accesses();
    free(work);
}

void forget_graph(CUgraphExec runnable)
{
    lock_accesses();
    struct graph *const graph = find_graph(runnable);
    if (graph)
        free_graph_nodes(&graph->nodes);
    free_entry(&graphs, (uintptr_t)runnable);
    unlock_accesses();
}

/* Does it have order, or events, that cannot be told? Then it counts as a wait for everything. */
static bool is_unknown(const struct graph *graph)
{
    return !graph || graph->nodes.is_incomplete || (graph->is_outdated && graph->nodes.has_events);
}

static struct graph_launch *copy_nodes(const struct graph *graph, uint32_t site)
{
    const uint32_t count = graph->nodes.count;
    struct graph_launch *const launch = calloc(1, sizeof *launch + count * sizeof *launch->each);
    for (uint32_t i = 0; launch && i < count; i++) {
        const struct graph_node *const node = &graph->nodes.each[i];
        struct work *const work =
            node->work && !node->is_disabled ? duplicate_work(node->work) : NULL;
        if (work) {
            work->name.is_node = true;
            work->name.site = site;
        }
        launch->each[i].in_order = graph->nodes.order[i];
        launch->each[launch->count++].pending.work = work;
    }
    return launch;
}

/* Its waits for events are taken to come first, and its records last, which can only hide a race.
 */
static void join_awaited(const struct graph *graph, struct clock *clock)
{
    join_clock(clock, &graph->clock);
    for (uint32_t i = 0; graph->nodes.has_events && i < graph->nodes.count; i++)
        if (graph->nodes.each[i].event && !graph->nodes.each[i].records_event)
            join_event(clock, graph->nodes.each[i].event);
    settle_gates(clock);
}

static void prepare_nodes(struct graph_launch *launch, CUstream stream, bool is_simulated)
{
    struct earlier_buffers earlier = {0};
    for (uint32_t i = 0; i < launch->count; i++) {
        struct pending_work *const pending = &launch->each[launch->each[i].in_order].pending;
        if (pending->work && is_simulated)
            simulate_node(pending, stream, &earlier);
        if (pending->work)
            prepare_node_work(pending);
    }
}

struct graph_launch *begin_graph_launch(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const uint32_t chance =
        count_chance(CHECK_GRAPH, hash_number(call->found.site, (uintptr_t)event->graph));
    struct stream_state *const stream = lock_stream(event->stream);
    const struct graph *const graph = find_graph(event->graph);
    if (is_unknown(graph))
        join_clock(&stream->clock, clock_of_all_work());
    else
        join_awaited(graph, &stream->clock);
    const bool has_hidden_order = graph && graph->nodes.has_hidden_order;
    const bool is_followed = !is_unknown(graph) && !graph->is_outdated && !has_hidden_order &&
                             graph->nodes.count <= MOST_NODES_CHECKED;
    struct graph_launch *const launch =
        is_followed && is_due(chance, FIRST_LAUNCHES) ? copy_nodes(graph, call->found.site) : NULL;
    unlock_stream(stream);
    if (!is_followed && chance == 1)
        count_unchecked(UNCHECKED_GRAPH);
    if (has_hidden_order)
        note_signal(event->stream);
    if (launch)
        prepare_nodes(launch, event->stream, chance == 1 && access_options.checks_unwritten);
    return launch;
}

static void enter_nodes(const struct graph_nodes *nodes, struct graph_launch *launch,
                        struct stream_state *stream)
{
    const struct clock start = stream->clock;
    uint8_t lane = stream->last.lane;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const struct graph_node *const node = &nodes->each[nodes->order[i]];
        struct launched_node *const launched = &launch->each[nodes->order[i]];
        join_clock(&launched->clock, &start);
        if (launched->pending.work) {
            const struct stamp stamp = advance_clock(&launched->clock, lane);
            lane = stamp.lane;
            launched->pending.work->name.stream = stream->name;
            enter_work(launched->pending.work, &launched->clock, stamp);
        }
        for (uint32_t j = node->first_edge; j < node->first_edge + node->edge_count; j++)
            join_clock(&launch->each[nodes->edges[j].to].clock, &launched->clock);
        join_clock(&stream->clock, &launched->clock);
    }
}

static void record_events(struct graph *graph, const struct clock *clock)
{
    graph->clock = *clock;
    for (uint32_t i = 0; graph->nodes.has_events && i < graph->nodes.count; i++)
        if (graph->nodes.each[i].event && graph->nodes.each[i].records_event)
            record_clock(graph->nodes.each[i].event, clock);
}

static void enter_graph(const struct event *event, struct graph_launch *launch)
{
    struct stream_state *stream = lock_stream(event->stream);
    struct graph *graph = find_graph(event->graph);
    const bool is_gate = graph && graph->nodes.has_hidden_order;
    const bool is_waited_for = is_unknown(graph) || (!launch && does_host_poll());
    if (launch && !is_unknown(graph) && graph->nodes.count == launch->count)
        enter_nodes(&graph->nodes, launch, stream);
    stamp_work(stream);
    if (is_gate) {
        unlock_stream(stream);
        note_gate(event->stream, OPENED_BY_ANY_WORK);
        stream = lock_stream(event->stream);
        graph = find_graph(event->graph);
    }
    if (graph)
        record_events(graph, &stream->clock);
    if (is_waited_for)
        join_clock(&host_clock, &stream->clock);
    unlock_stream(stream);
    report_kept_races();
}

void end_graph_launch(const struct driver_call *call, struct graph_launch *launch)
{
    const bool is_queued = call->status == CUDA_SUCCESS;
    if (is_queued)
        enter_graph(&call->event, launch);
    for (uint32_t i = 0; launch && i < launch->count; i++)
        if (launch->each[i].pending.work)
            finish_work(&launch->each[i].pending, call->event.stream, is_queued);
    free(launch);
}
