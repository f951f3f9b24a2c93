/* Calls that the runtime or cuFFT refused by itself. Each function here writes what is wrong with
 * the call's numbers and returns the advice, or else returns NULL. */
#include "diagnose/rules/rules.h"

static const char *mistake_in_rows(const struct refused_call *call, struct text *mistake)
{
    const size_t width = call->numbers[0];
    const bool is_destination = call->numbers[1] < width;
    const size_t pitch = call->numbers[is_destination ? 1 : 2];
    if (pitch >= width)
        return NULL;
    text_printf(mistake, "its rows are %zu bytes wide, but the %s's pitch is only %zu", width,
                is_destination ? "destination" : "source", pitch);
    return "a pitch is the distance from one row to the next, in bytes: pass the one from "
           "cudaMallocPitch, or for a plain array, the size of a row";
}

static const char *mistake_in_symbol(const struct refused_call *call, struct text *mistake)
{
    const size_t count = call->numbers[0];
    const size_t offset = call->numbers[1];
    const size_t size = call->numbers[2];
    if (size == CUCHECK_NO_NUMBER_ || (offset <= size && count <= size - offset))
        return NULL;
    text_printf(mistake, "it copies %zu bytes", count);
    if (offset)
        text_printf(mistake, " from offset %zu on", offset);
    text_printf(mistake, ", but the variable has only %zu", size);
    return size == sizeof(void *) ? "if the variable is a pointer, copy the data to a buffer from "
                                    "cudaMalloc, and only "
                                    "that buffer's address to the variable"
                                  : "keep the offset and the size, in bytes, within the variable";
}

static bool is_multiple(size_t number, int unit)
{
    return unit <= 0 || number % (size_t)unit == 0;
}

/* CUDA accepts a pitch that is narrower than the rows here. */
static const char *mistake_in_texture(const struct refused_call *call, struct text *mistake)
{
    const size_t pitch = call->numbers[0];
    const size_t address = call->numbers[1];
    if (!is_multiple(pitch, call->pitch_alignment))
        text_printf(mistake, "its pitch of %zu bytes is no multiple of %d, as this GPU requires",
                    pitch, call->pitch_alignment);
    else if (!is_multiple(address, call->address_alignment))
        text_printf(mistake,
                    "its memory starts at %#zx, which is no multiple of %d, as this GPU requires",
                    address, call->address_alignment);
    else
        return NULL;
    return pitch ? "allocate it with cudaMallocPitch, and pass that pointer and pitch as they are"
                 : "make the texture from the start of a buffer, and add the offset to the index";
}

static const char *mistake_in_transform(const struct refused_call *call, struct text *mistake)
{
    const int unit = (int)call->numbers[0];
    const bool is_input = !is_multiple(call->numbers[1], unit);
    const size_t address = call->numbers[is_input ? 1 : 2];
    if (is_multiple(address, unit))
        return NULL;
    text_printf(mistake, "its %s starts at %#zx, which is no multiple of %d",
                is_input ? "input" : "output", address, unit);
    return "cuFFT needs real data too to be aligned like a complex number: start at an even index";
}

static const char *mistake_in(const struct refused_call *call, struct text *mistake)
{
    enum { CUFFT_INVALID_VALUE = 4 };
    if (call->kind == CUCHECK_REFUSED_TRANSFORM_)
        return call->code == CUFFT_INVALID_VALUE ? mistake_in_transform(call, mistake) : NULL;
    if (call->code != cudaErrorInvalidValue && call->code != cudaErrorInvalidPitchValue)
        return NULL;
    if (call->kind == CUCHECK_REFUSED_ROWS_)
        return mistake_in_rows(call, mistake);
    return call->kind == CUCHECK_REFUSED_SYMBOL_ ? mistake_in_symbol(call, mistake)
                                                 : mistake_in_texture(call, mistake);
}

bool rule_refusal(const struct facts *facts, cucheck_report *report)
{
    const struct refused_call *const call = &facts->refusal;
    char mistake[200];
    struct text text = text_in(mistake, sizeof mistake);
    const char *const advice = *call->function ? mistake_in(call, &text) : NULL;
    if (!advice)
        return false;
    if (strcmp(facts->text.function, call->function) == 0) {
        report_add_cause(report, "%s", mistake);
        report_add_hint(report, "%s", advice);
        return true;
    }
    /* The check is of a variable or of the program's own function, or else of another call. */
    const bool is_of_other_call = facts->text.is_cuda && !strstr(facts->text.function, "LastError");
    if (!is_of_other_call && !starts_with(facts->text.function, "cufft"))
        report_add_lead(report, "%s has just failed with that status, and may be the call: %s",
                        call->function, mistake);
    return false;
}
