/* What is known of a buffer's contents: its last writer, and results of unwritten memory. The
 * caller holds the lock. */
#ifndef AGENT_UNWRITTEN_CONTENTS_H
#define AGENT_UNWRITTEN_CONTENTS_H

#include "agent/accesses/buffers.h"

enum { MOST_DERIVED_WORDS = 16 };

/* Some of the words that a kernel has computed from unwritten memory, or else one that it has
 * only read. Each counts for as long as it keeps its value. */
struct derived_bytes {
    struct unwritten_use origin;
    bool is_whole; /* the kernel was seen to write nothing else to the buffer */
    size_t count;
    struct derived_word {
        uint64_t address;
        uint32_t value;
    } words[MOST_DERIVED_WORDS];
};

static inline bool has_results(const struct tracked_buffer *buffer)
{
    return buffer->derived && buffer->derived->origin.has_result;
}

bool is_derived_word(const struct tracked_buffer *buffer, uint64_t address, uint32_t value);
void keep_derived_bytes(struct tracked_buffer *buffer, const struct derived_bytes *derived);

/* For each piece of work that is queued. */
void note_contents_change(struct work *work, const struct buffer_list *buffers);

/* For bytes that hold the pattern: all of the finding but its reader. */
struct unwritten_use describe_unwritten(const struct tracked_buffer *buffer, uint64_t address);

#endif
