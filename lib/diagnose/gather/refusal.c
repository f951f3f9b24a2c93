#include "diagnose/gather/refusal.h"

#include "os/clock.h"
#include "util/text.h"

static const double oldest_ms = 100;

static _Thread_local struct refused_call latest;
static _Thread_local double latest_ms;

/* The name is copied, since its module may be unloaded. */
void cucheck_note_refusal_(const char *function, int code, enum cucheck_refusal_ kind, size_t first,
                           size_t second, size_t third)
{
    latest = (struct refused_call){.code = code, .kind = kind, .numbers = {first, second, third}};
    FORMAT(latest.function, "%s", function);
    latest_ms = monotonic_ms();
}

struct refused_call take_refusal(cucheck_library library, int code)
{
    if (!*latest.function)
        return (struct refused_call){0};
    const struct refused_call taken = latest;
    const cucheck_library refuser =
        taken.kind == CUCHECK_REFUSED_TRANSFORM_ ? CUCHECK_LIB_CUFFT : CUCHECK_LIB_CUDA;
    *latest.function = '\0';
    return library == refuser && code == taken.code && monotonic_ms() - latest_ms < oldest_ms
               ? taken
               : (struct refused_call){0};
}

void add_texture_limits(struct refused_call *refusal, const struct driver *driver, int device)
{
    if (refusal->kind != CUCHECK_REFUSED_TEXTURE_ || !driver || device < 0)
        return;
    driver->device_attribute(&refusal->pitch_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT,
                             device);
    driver->device_attribute(&refusal->address_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT,
                             device);
}
