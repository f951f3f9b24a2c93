/* The watches, and the protection of their pages. Only the first two work without the lock. */
#ifndef AGENT_HOST_WATCH_TABLE_H
#define AGENT_HOST_WATCH_TABLE_H

#include "agent/host_watch/host_watch.h"
#include "agent/host_watch/span.h"

#include <stddef.h>

/* Pages that are given up may cut a watch into several pieces. */
enum { MAX_WATCHES = 256, MAX_PIECES = 2 * MAX_WATCHES };

/* False if surely none of those pages is watched. With no watch, it is one load. */
bool may_be_watched(struct span bytes);

bool has_lost_flag(void);

/* It leaves out the pages that a system call is using. */
bool add_watch(const struct host_watch *watch);

/* False if it had no watch. */
bool end_work(uint64_t work);
void end_all_watches(void);

/* For work that the host has begun to read, and may be polling. */
void make_flag(uint64_t work);

/* The host may then read every byte of a page, which is not given up for that. */
void allow_pass(uint64_t work);

/* Of the watches on those bytes, only one page stays, and allows a pass. */
void keep_only_page(uint64_t work, struct span bytes, uint64_t address);

bool is_watched_for(uint64_t work, uint64_t address);
void copy_from_open_pages(void *copy, struct span bytes);

/* Stops watching just the pages of those bytes. Reading needs less to be given up. */
void give_up_pages(struct span bytes, bool is_for_write);

/* Each watch that has one of those bytes goes too, however large. */
void give_up_watches(struct span bytes);

/* Gives the work of a flag that was given up, and so may be polled unseen. */
bool take_lost_flag(uint64_t *work);

/* The watches that such an access of those bytes would touch, the latest work's first. */
size_t find_watches(struct span bytes, bool is_write, struct host_watch found[], size_t most);
size_t list_works(uint64_t works[MAX_PIECES]);

/* What the watches want for that page, as for mprotect. */
int wanted_protection(uint64_t address);
uint64_t count_protection_changes(void);

/* Opens the page for one instruction. False if it has been opened too often. */
bool open_page(uint64_t address, const void *opener);
void close_page(uint64_t address);
bool was_page_opened(uint64_t address);

#endif
