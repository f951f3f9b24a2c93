/* The kernel's driver, and its list of fatal page faults. Its two device files are plain ones in
 * the folder FAKE_DEVICES. */
#include "support/fake_fault.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int memory_driver = -1;
static uint64_t enabled_events;
static struct queue_request {
    unsigned char *events;
    uint64_t count;
    volatile uint32_t *control;
    uint32_t unused[5];
    int descriptor;
    uint32_t status;
} queue;

void fake_open_memory_driver(void)
{
    char path[4096];
    const char *const folder = getenv("FAKE_DEVICES");
    if (!folder || memory_driver >= 0)
        return;
    snprintf(path, sizeof path, "%s/nvidia-uvm", folder);
    memory_driver = open(path, O_RDWR | O_CLOEXEC);
}

int fake_ioctl(int descriptor, unsigned long request, void *data)
{
    if (request == 56) {
        struct queue_request *const given = data;
        given->status = given->descriptor != memory_driver;
        queue = *given;
    } else if (request == 58) {
        memcpy(&enabled_events, data, sizeof enabled_events);
        memset((char *)data + sizeof enabled_events, 0, sizeof(uint32_t));
    } else if (request == FAKE_CONTROL) {
        const struct fake_control *const control = data;
        if (control->command == FAKE_RESUME)
            fake_resume();
        else if (control->command == FAKE_SET_EXCEPTION_MASK)
            fake_set_exception_mask(*(const uint32_t *)control->parameters);
        else
            usleep(1000);
    } else {
        return (int)syscall(SYS_ioctl, descriptor, request, data);
    }
    return 0;
}

void fake_list_page_fault(void)
{
    const unsigned char write_by_first_gpu[] = {6, 2, 2, 1};
    const uint64_t page = fake.faulting_address / 4096 * 4096;
    if (!(enabled_events >> 6U & 1U))
        return;
    memcpy(queue.events, write_by_first_gpu, sizeof write_by_first_gpu);
    memcpy(queue.events + 8, &page, sizeof page);
    queue.control[2] = queue.control[3] = 1;
}
