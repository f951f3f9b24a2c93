#include "util/messages.h"

#include "util/text.h"

#include <errno.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

union file_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static socklen_t address_of(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const char *const kept =
        format_into(address->sun_path + 1, sizeof address->sun_path - 1, "%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(kept));
}

static int give_up(int link)
{
    const int error = errno;
    close(link);
    errno = error;
    return -1;
}

static void limit_waits(int link)
{
    const struct timeval patience = {.tv_sec = 30};
    setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

int listen_as(const char *name, int flags)
{
    struct sockaddr_un address;
    const socklen_t length = address_of(name, &address);
    const int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (listener >= 0 && (bind(listener, (const struct sockaddr *)&address, length) != 0 ||
                          listen(listener, SOMAXCONN) != 0))
        return give_up(listener);
    return listener;
}

int accept_own_user(int listener)
{
    for (int link; (link = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(link)) {
        struct ucred peer;
        socklen_t size = sizeof peer;
        if (getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
            (peer.uid == geteuid() || peer.uid == 0)) {
            limit_waits(link);
            return link;
        }
    }
    return -1;
}

int connect_to(const char *name)
{
    struct sockaddr_un address;
    const socklen_t length = address_of(name, &address);
    const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (link < 0)
        return -1;
    limit_waits(link);
    return TEMP_FAILURE_RETRY(connect(link, (const struct sockaddr *)&address, length)) == 0
               ? link
               : give_up(link);
}

ssize_t send_with_file(int link, const void *bytes, size_t size, int descriptor)
{
    union file_message control = {.header = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS}};
    const struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(link, &message, MSG_NOSIGNAL));
}

ssize_t receive_with_file(int link, void *bytes, size_t size, int flags, int *descriptor)
{
    union file_message control;
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t length = recvmsg(link, &message, flags | MSG_CMSG_CLOEXEC);
    *descriptor = -1;
    if (length > 0 && message.msg_controllen >= CMSG_LEN(sizeof *descriptor))
        memcpy(descriptor, CMSG_DATA(&control.header), sizeof *descriptor);
    return length;
}
