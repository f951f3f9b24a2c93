#include "agent/guard/sharing.h"

#include "agent/guard/aliases.h"
#include "agent/guard/arena.h"
#include "agent/guard/free.h"
#include "agent/guard/pages.h"
#include "agent/guard/spares.h"
#include "os/lock.h"
#include "os/output.h"
#include "os/process.h"
#include "os/thread.h"
#include "util/messages.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char mark[8] = "cucheck1";

struct handle {
    char mark[sizeof mark];
    uint64_t owner;
    uint64_t start;
    uint64_t size;
    uint64_t mapping;
    uint64_t mapped;
    uint64_t serial; /* addresses are used again */
    uint64_t unused;
};
_Static_assert(sizeof(struct handle) == sizeof(CUipcMemHandle), "it takes the place of one");

static uint64_t own_number;
static int server = -1;

struct socket_name {
    char text[32];
};

static struct socket_name name_of(uint64_t owner)
{
    struct socket_name name;
    FORMAT(name.text, "cucheck-guard.%016" PRIx64, owner);
    return name;
}

static void answer(int link)
{
    struct handle asked;
    struct buffer buffer;
    int descriptor = -1;
    if (recv(link, &asked, sizeof asked, 0) != sizeof asked ||
        !copy_buffer_at(asked.start, &buffer) || !buffer.is_shared ||
        buffer.serial != asked.serial ||
        buffer.owner->cuda.driver->memory_export(&descriptor, buffer.pages,
                                                 CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0))
        return;
    send_with_file(link, "", 1, descriptor);
    close(descriptor);
}

static void *serve(void *unused)
{
    SCOPED_LISTENING;
    for (int link; (link = accept_own_user(server)) >= 0 || errno == EINTR || errno == EMFILE;) {
        if (link < 0)
            continue;
        answer(link);
        close(link);
    }
    return unused;
}

static void start_server(void)
{
    pthread_t thread;
    own_number = unguessable_number();
    server = listen_as(name_of(own_number).text, 0);
    const int error = server < 0 ? errno : start_quiet_thread(&thread, serve, NULL);
    if (error) {
        print_warning("guarded buffers cannot be shared: %s", strerror(error));
        server = -1;
    }
}

static void mark_shared(struct buffer *buffer)
{
    buffer->is_shared = true;
}

bool export_buffer(CUdeviceptr address, void *result)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct buffer buffer;
    if (!copy_buffer_at(address, &buffer) || buffer.pool || buffer.is_imported)
        return false;
    pthread_once(&once, start_server);
    if (server < 0)
        return false;
    struct handle handle = {
        "", own_number, buffer.start, buffer.size, buffer.mapping, buffer.mapped, buffer.serial, 0};
    memcpy(handle.mark, mark, sizeof mark);
    memcpy(result, &handle, sizeof handle);
    change_buffer(buffer.start, mark_shared);
    return true;
}

void before_export(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (call->event.result && export_buffer(call->event.pointer, call->event.result))
        answer_call(call, CUDA_SUCCESS);
}

static int fetch_descriptor(const struct handle *handle)
{
    const int link = connect_to(name_of(handle->owner).text);
    char reply;
    int descriptor = -1;
    if (link < 0)
        return -1;
    if (send(link, handle, sizeof *handle, MSG_NOSIGNAL) > 0)
        TEMP_FAILURE_RETRY(receive_with_file(link, &reply, sizeof reply, 0, &descriptor));
    close(link);
    return descriptor;
}

/* A context that opens a handle again gets the same pointer, and must close it as often. */
struct import {
    struct import *next;
    struct handle handle;
    const struct guard_context *context;
    CUdeviceptr start;
    size_t opens;
};

DEFINE_LOCK(imports)
static struct import *imports;

/* Returns the context's import of that handle. If it has none, `fresh` becomes that; it may be
 * NULL. */
static const struct import *count_open(const struct handle *handle,
                                       const struct guard_context *context, struct import *fresh)
{
    lock_imports();
    struct import **link = &imports;
    while (*link &&
           ((*link)->context != context || memcmp(&(*link)->handle, handle, sizeof *handle) != 0))
        link = &(*link)->next;
    if (!*link)
        *link = fresh;
    struct import *const import = *link;
    if (import)
        import->opens++;
    unlock_imports();
    return import;
}

/* Returns true if it is still open. */
static bool count_close(CUdeviceptr start)
{
    lock_imports();
    struct import **link = &imports;
    while (*link && ((*link)->start != start || has_ended((*link)->context)))
        link = &(*link)->next;
    struct import *const import = *link;
    const bool is_open = import && --import->opens > 0;
    if (import && !is_open)
        *link = import->next;
    unlock_imports();
    if (!is_open)
        free(import);
    return is_open;
}

static CUresult import_anew(const struct handle *handle, struct guard_context *context,
                            const struct import **opened)
{
    const struct buffer original = {.start = handle->start,
                                    .size = handle->size,
                                    .mapping = handle->mapping,
                                    .mapped = handle->mapped};
    const int descriptor = fetch_descriptor(handle);
    if (descriptor < 0)
        return CUDA_ERROR_INVALID_HANDLE;
    struct import *const fresh = malloc(sizeof *fresh);
    struct buffer *const buffer = fresh ? import_buffer(context, &original, descriptor) : NULL;
    if (!buffer) {
        close(descriptor);
        free(fresh);
        return CUDA_ERROR_MAP_FAILED;
    }
    add_alias(buffer, descriptor);
    set_state(buffer, BUFFER_LIVE);
    *fresh = (struct import){NULL, *handle, context, buffer->start, 0};
    *opened = count_open(handle, context, fresh);
    if (*opened != fresh) { /* another thread was quicker */
        delete_buffer(hold_buffer(buffer->start), false);
        free(fresh);
    }
    return CUDA_SUCCESS;
}

static CUresult open_handle(const struct handle *handle, CUdeviceptr *start)
{
    struct guard_context *const context = current_guard_context();
    if (!context || handle->owner == own_number)
        return CUDA_ERROR_INVALID_CONTEXT;
    const struct import *opened = count_open(handle, context, NULL);
    const CUresult status = opened ? CUDA_SUCCESS : import_anew(handle, context, &opened);
    if (status == CUDA_SUCCESS)
        *start = opened->start;
    return status;
}

void before_import(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct handle handle;
    memcpy(&handle, call->event.details, sizeof handle);
    if (call->event.result && memcmp(handle.mark, mark, sizeof mark) == 0)
        answer_call(call, open_handle(&handle, call->event.result));
}

void before_close(struct driver_call *call, struct guarded_call *state)
{
    call->found.is_withheld = count_close(call->event.pointer);
    if (call->found.is_withheld)
        answer_call(call, CUDA_SUCCESS);
    else
        before_free(call, state);
}
