/* The modern fake driver's libcudadebugger.so.1, which writes its dumps. */
#include "support/fake_fault.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

static void control(struct fake_control request)
{
    ioctl(-1, FAKE_CONTROL, &request);
}

bool write_dump(const char *path, bool resumes);
bool write_dump(const char *path, bool resumes)
{
    static char bytes[1 << 18];
    const char *const given_ms = getenv("FAKE_DUMP_MS");
    struct fake_memory_read read = {.length = 1, .buffer = bytes};
    for (long ms = given_ms ? strtol(given_ms, NULL, 10) : 50; ms > 0; ms--)
        control((struct fake_control){
            .command = FAKE_READ_MEMORY, .parameters = &read, .size = sizeof read});
    FILE *const source = fopen(getenv("FAKE_DUMP"), "r");
    const size_t size = fread(bytes, 1, fake_fault_is("cut") ? 999 : sizeof bytes, source);
    fclose(source);
    FILE *const dump = fopen(path, "w");
    const bool is_written = dump && fwrite(bytes, 1, size, dump) == size;
    if (dump)
        fclose(dump);
    if (is_written && resumes)
        control((struct fake_control){.command = FAKE_RESUME});
    return is_written;
}
