/* Messages between one user's processes, over sockets that are no files. All fail as libc does. */
#ifndef UTIL_MESSAGES_H
#define UTIL_MESSAGES_H

#include <sys/socket.h>

/* `flags` are those of a socket's type. */
int listen_as(const char *name, int flags);

/* Anyone on the host can see the socket, but only this user and root are let in. */
int accept_own_user(int listener);

/* The other end may have been stopped, so a send or a receive gives up after 30 seconds. */
int connect_to(const char *name);

ssize_t send_with_file(int link, const void *bytes, size_t size, int descriptor);

/* Sets `descriptor` to -1 if none came. */
ssize_t receive_with_file(int link, void *bytes, size_t size, int flags, int *descriptor);

#endif
