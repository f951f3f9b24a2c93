/* Finds each op's immediate post-dominator, by the iterative method of Cooper, Harvey and Kennedy.
 * Node `count` stands for leaving the function. */
#include "simulator/flow.h"

#include <stdlib.h>

struct graph {
    const struct kernel_code *code;
    uint32_t *first_source; /* for each node and one more, where its part of `sources` starts */
    uint32_t *sources;
    uint32_t *cursors;
    uint32_t *stack;
    uint32_t *order; /* the nodes, each after those that the search reached from it */
    uint32_t *ranks; /* their places in that order */
    uint32_t ordered;
    bool *leaves;
};

static void list_sources(struct graph *graph, bool only_counts)
{
    for (uint32_t at = 0; at < graph->code->count; at++) {
        const struct successors successors = successors_of(graph->code, at);
        for (uint32_t i = 0; !graph->code->is_doomed[at] && i < successor_count(&successors); i++) {
            uint32_t *const first = &graph->first_source[successor_at(&successors, i)];
            if (only_counts)
                ++*first;
            else
                graph->sources[--*first] = at;
        }
    }
}

static void search_back_from(struct graph *graph, uint32_t leaf)
{
    uint32_t depth = 0;
    graph->leaves[leaf] = true;
    if (graph->cursors[leaf])
        return;
    graph->stack[depth++] = leaf;
    graph->cursors[leaf] = graph->first_source[leaf] + 1;
    while (depth) {
        const uint32_t node = graph->stack[depth - 1];
        if (graph->cursors[node] > graph->first_source[node + 1]) {
            graph->ranks[node] = graph->ordered;
            graph->order[graph->ordered++] = node;
            depth--;
            continue;
        }
        const uint32_t source = graph->sources[graph->cursors[node]++ - 1];
        if (!graph->cursors[source]) {
            graph->cursors[source] = graph->first_source[source] + 1;
            graph->stack[depth++] = source;
        }
    }
}

static void order_nodes(struct graph *graph)
{
    const struct kernel_code *const code = graph->code;
    for (uint32_t at = 0; at < code->count; at++)
        if (code->ops[at].effects & (STOPS | RETURNS) && !code->is_doomed[at])
            search_back_from(graph, at);
    /* A thread that enters an endless loop is as good as gone. */
    for (uint32_t at = 0; at < code->count; at++)
        if (!graph->cursors[at] && !code->is_doomed[at])
            search_back_from(graph, at);
    graph->ranks[code->count] = graph->ordered;
}

static uint32_t common_rejoin(const struct graph *graph, uint32_t one, uint32_t other)
{
    while (one != other) {
        if (graph->ranks[one] < graph->ranks[other])
            one = graph->code->rejoins[one];
        else
            other = graph->code->rejoins[other];
    }
    return one;
}

static bool improve_rejoins(const struct graph *graph)
{
    const struct kernel_code *const code = graph->code;
    bool has_changed = false;
    for (uint32_t rank = graph->ordered; rank--;) {
        const uint32_t at = graph->order[rank];
        const struct successors successors = successors_of(code, at);
        uint32_t rejoin = graph->leaves[at] ? code->count : NO_OP;
        for (uint32_t i = 0; i < successor_count(&successors); i++) {
            const uint32_t next = successor_at(&successors, i);
            if (code->rejoins[next] != NO_OP)
                rejoin = rejoin == NO_OP ? next : common_rejoin(graph, rejoin, next);
        }
        has_changed |= code->rejoins[at] != rejoin;
        code->rejoins[at] = rejoin;
    }
    return has_changed;
}

static void solve(struct graph *graph)
{
    const struct kernel_code *const code = graph->code;
    list_sources(graph, true);
    for (uint32_t at = 1; at <= code->count; at++)
        graph->first_source[at] += graph->first_source[at - 1];
    list_sources(graph, false);
    order_nodes(graph);
    for (uint32_t at = 0; at < code->count; at++)
        code->rejoins[at] = NO_OP;
    while (improve_rejoins(graph))
        continue;
    for (uint32_t at = 0; at < code->count; at++)
        code->rejoins[at] = code->rejoins[at] == code->count ? NO_OP : code->rejoins[at];
}

bool find_rejoins(struct kernel_code *code)
{
    const size_t nodes = (size_t)code->count + 1;
    uint32_t *const numbers = calloc(7 * nodes + code->target_count, sizeof *numbers);
    bool *const leaves = calloc(nodes, sizeof *leaves);
    code->rejoins = calloc(nodes, sizeof *code->rejoins);
    const bool has_memory = numbers && leaves && code->rejoins;
    if (has_memory)
        solve(&(struct graph){.code = code,
                              .first_source = numbers,
                              .cursors = numbers + nodes,
                              .stack = numbers + 2 * nodes,
                              .order = numbers + 3 * nodes,
                              .ranks = numbers + 4 * nodes,
                              .sources = numbers + 5 * nodes,
                              .leaves = leaves});
    free(numbers);
    free(leaves);
    return has_memory;
}
