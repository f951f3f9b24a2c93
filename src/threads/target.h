/* Another process's memory and modules. Nothing that is read there can be trusted. */
#ifndef THREADS_TARGET_H
#define THREADS_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct target;

struct module {
    const char *path;
    bool has_file; /* not if it was deleted or replaced since, nor for the vDSO */
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    uint64_t unwind_table; /* .eh_frame_hdr, or 0 */
    size_t index;          /* under MAX_MODULES */
};

enum { MAX_MODULES = 512 };

/* `thread` is any live one. NULL, with errno, if its memory may not be read. */
struct target *open_target(pid_t thread);
void close_target(struct target *target);
pid_t target_thread(const struct target *target);

/* Returns the count of bytes read. A device's memory is never touched. */
size_t read_some(const struct target *target, uint64_t address, void *bytes, size_t size);

/* 0 where it cannot be read. */
uint64_t read_word(const struct target *target, uint64_t address);

/* These two are for what does not change. They read each page once, until `forget_pages`. */
bool read_cached(struct target *target, uint64_t address, void *bytes, size_t size);
uint64_t cached_word(struct target *target, uint64_t address);
void forget_pages(struct target *target);

bool is_code(const struct target *target, uint64_t address);

/* 0 if nothing was mapped there. */
uint64_t end_of_mapping(const struct target *target, uint64_t address);

/* The module whose code is at `address`, or NULL. */
const struct module *module_at(struct target *target, uint64_t address);

/* The first module whose path is `path`, or else whose file's name starts with it; or NULL. */
const struct module *module_named(struct target *target, const char *path);

#endif
