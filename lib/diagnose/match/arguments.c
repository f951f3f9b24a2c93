#include "diagnose/match/arguments.h"

#include "symbols/demangle.h"

struct arguments arguments_of(const struct record_view *view, const struct run *run)
{
    char name[8192];
    return (struct arguments){view,
                              run->moment,
                              read_signature(demangle(run->symbol, name, sizeof name),
                                             run->parameters ? run->parameters->count : 0),
                              run->parameters,
                              run->arguments,
                              run->is_copy,
                              NULL,
                              run->is_node,
                              run->captured};
}

uint64_t read_bits(const unsigned char *bytes, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

struct pointer word_at(const struct arguments *arguments, size_t offset)
{
    for (size_t i = 0; arguments->bytes && offset % WORD == 0 && i < arguments->parameters->count;
         i++) {
        const struct parameter parameter = arguments->parameters->each[i];
        const enum parameter_type type = arguments->signature.types[i];
        if (offset >= parameter.offset &&
            offset + WORD <= (size_t)parameter.offset + parameter.size)
            return (struct pointer){
                .number = i + 1,
                .offset = offset,
                .is_member = parameter.size > WORD,
                .is_declared = type == TYPE_POINTER,
                .is_number = type != TYPE_POINTER && type != TYPE_UNKNOWN,
                .place = place_pointer(arguments->view, read_bits(arguments->bytes + offset, WORD),
                                       arguments->moment)};
    }
    return (struct pointer){0};
}

bool next_word(const struct arguments *arguments, struct pointer *word)
{
    const size_t size = arguments->bytes ? arguments->parameters->size : 0;
    for (size_t offset = word->number ? word->offset + WORD : 0; offset < size; offset += WORD) {
        *word = word_at(arguments, offset);
        if (word->number && !word->is_number)
            return true;
    }
    return false;
}

bool next_pointer(const struct arguments *arguments, struct pointer *pointer)
{
    /* Libraries' structs hold host pointers that their kernels never use. */
    while (next_word(arguments, pointer))
        if (pointer->is_declared || pointer->place.buffer.kind != NO_OBJECT ||
            (!pointer->is_member && is_on_host(&pointer->place)))
            return true;
    return false;
}

bool leads_into(const struct pointer *word, struct extent range)
{
    const struct location *const place = &word->place;
    const struct extent target = place->is == IN_ENDED_BUFFER ? extent_of(&place->buffer)
                                                              : (struct extent){place->address, 1};
    return word->number && place->is != AT_ZERO && distance_between(target, range) == 0;
}

struct pointer word_leading_into(const struct arguments *arguments, struct extent range)
{
    for (struct pointer each = {0}; next_word(arguments, &each);)
        if (leads_into(&each, range))
            return each;
    return (struct pointer){0};
}

struct pointer pointer_into(const struct arguments *arguments, const struct object *buffer)
{
    for (struct pointer each = {0}; arguments && next_pointer(arguments, &each);)
        if (each.place.buffer.serial == buffer->serial)
            return each;
    return (struct pointer){0};
}

enum doubt doubt_about(const struct arguments *arguments, const struct pointer *pointer)
{
    const struct record *const record = arguments->view->record;
    /* A copy may use any host memory, and has no pointer for a CUDA array. */
    if (arguments->is_copy)
        return pointer->place.is == IN_ENDED_BUFFER ? IS_BAD : NO_DOUBT;
    if (pointer->place.is == AT_ZERO)
        return record && find_refusal(record, arguments->moment) ? LOOKS_BAD : IS_NULL;
    if (pointer->place.is == IN_ENDED_BUFFER ||
        (is_on_host(&pointer->place) && !record->reads_host_memory))
        return pointer->is_declared ? IS_BAD : LOOKS_BAD;
    return record && pointer->is_declared && pointer->place.is == IN_UNKNOWN ? IS_STRANGE
                                                                             : NO_DOUBT;
}

struct pointer worst_pointer(const struct arguments *arguments)
{
    struct pointer worst = {0};
    for (struct pointer each = {0}; next_pointer(arguments, &each);)
        if (doubt_about(arguments, &each) > doubt_about(arguments, &worst))
            worst = each;
    return worst;
}
