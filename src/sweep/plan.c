#include "sweep/plan.h"

#include "summary/fields.h"

#include <stdlib.h>

/* The positions that tell one place from all others. */
struct selection {
    size_t count;
    struct position_text each[MAX_POSITIONS];
};

static bool has_position(const struct place *place, const char *position)
{
    for (size_t i = 0; i < json_array_size(place->frames); i++) {
        const json_t *const frame = json_array_get(place->frames, i);
        if (strcasecmp(position_of(frame, false).text, position) == 0 ||
            strcasecmp(position_of(frame, true).text, position) == 0)
            return true;
    }
    return false;
}

static bool selects(const struct selection *selection, const struct place *place)
{
    for (size_t i = 0; i < selection->count; i++)
        if (!has_position(place, selection->each[i].text))
            return false;
    return true;
}

/* An @ in a name would be read as the start of another position. */
static bool add_position(struct selection *selection, struct position_text position)
{
    const bool is_usable =
        *position.text && !strchr(position.text, '@') && selection->count < MAX_POSITIONS;
    if (is_usable)
        selection->each[selection->count++] = position;
    return is_usable;
}

/* By a line if it can. False if `other` has every frame of `place`, as a recursion does. */
static bool rule_out(struct selection *selection, const struct place *place,
                     const struct place *other)
{
    for (int as_address = 0; as_address < 2; as_address++) {
        for (size_t i = 0; i < json_array_size(place->frames); i++) {
            const struct position_text position =
                position_of(json_array_get(place->frames, i), as_address);
            if (!has_position(other, position.text) && add_position(selection, position))
                return true;
        }
    }
    return false;
}

/* Could a request for the function of one, or for a fault, cover a call at the other? */
static bool may_be_confused(const struct place *place, const struct place *other, bool is_fault)
{
    const struct fallible *const function = find_runtime_function(place->function);
    const char *const others = text_field(other->fields, "driver_function");
    if (place->kind != other->kind)
        return false;
    return is_fault || strcmp(others, place->function) == 0 ||
           (function &&
            (may_call(function, others) || function == find_runtime_function(other->function)));
}

/* False if every request for it would meet a call at an earlier place first. */
static bool select_place(const struct places *places, const struct target *target,
                         struct selection *selection)
{
    const struct place *const place = target->place;
    if (!add_position(selection, position_of(leading_frame(place), false)))
        add_position(selection, position_of(leading_frame(place), true));
    for (const struct place *other = places->each; other < places->each + places->count; other++) {
        const bool is_rival = other != place && may_be_confused(place, other, target->is_fault) &&
                              selects(selection, other);
        if (is_rival && !rule_out(selection, place, other) && other < place)
            return false;
    }
    return true;
}

static void add_target(struct plan *plan, const struct places *places, struct target target)
{
    struct selection selection = {0};
    if (!select_place(places, &target, &selection))
        return;
    struct text request = text_in(target.request, sizeof target.request);
    struct text where = text_in(target.where, sizeof target.where);
    text_add(&request, target.is_fault ? "fault" : target.place->function);
    for (size_t i = 0; i < selection.count; i++) {
        text_printf(&request, "@%s", selection.each[i].text);
        text_add(&where, i ? " from " : "");
        text_add_plain(&where, selection.each[i].text);
    }
    if (target.number > 1)
        text_printf(&request, "#%d", target.number);
    target.status =
        fitting_status(target.is_fault ? CALL_WAIT : (enum call_kind)target.place->kind);
    plan->targets[plan->count++] = target;
}

struct plan make_plan(const struct places *places)
{
    struct plan plan = {0, calloc(2 * places->count, sizeof *plan.targets)};
    for (size_t i = 0; plan.targets && i < places->count; i++) {
        const struct place *const place = &places->each[i];
        add_target(&plan, places, (struct target){.place = place, .number = 1});
        /* Only a later pass of a loop has something to undo. */
        if (makes_object((enum call_kind)place->kind) && place->count > 1 && !*place->library)
            add_target(&plan, places, (struct target){.place = place, .number = 2});
        else if (place->kind == CALL_LAUNCH && place->has_run)
            add_target(&plan, places,
                       (struct target){.place = place, .is_fault = true, .number = 1});
    }
    return plan;
}
