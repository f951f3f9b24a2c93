/* The version of all that crosses from one process to another: the notices, the record, and the
 * agent's table of functions. A program may link another release of the library than the one that
 * `cucheck run` belongs to, so raise it with any change to those. */
#ifndef PROTOCOL_VERSION_H
#define PROTOCOL_VERSION_H

#define PROTOCOL_VERSION 7

#endif
