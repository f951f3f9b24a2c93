#include "agent/order/overlap.h"

#include "agent/accesses/budget.h"

enum { MOST_ROWS_COMPARED = 1 << 12 };

static bool is_kernel(const struct work *work)
{
    return work->name.kind == WORK_KERNEL;
}

static bool is_writing(const struct access *access)
{
    return access->kind != ACCESS_READ;
}

/* In the addresses of the first. The second's are `shift` higher. */
static uint64_t first_common_byte(const struct rows *first, const struct rows *second,
                                  uint64_t shift, uint64_t start, uint64_t size)
{
    uint64_t at = start;
    for (size_t i = 0; i < MOST_ROWS_COMPARED; i++) {
        at = first_byte_in_rows(first, at);
        const uint64_t other =
            at - start < size ? first_byte_in_rows(second, at + shift) : UINT64_MAX;
        if (other == UINT64_MAX)
            break;
        if (other == at + shift)
            return at;
        at = other - shift;
    }
    return UINT64_MAX;
}

static bool write_the_same(const struct work *one, const struct work *other)
{
    const struct rows *const source = &one->rows[SOURCE];
    return (one->writes_zeros && other->writes_zeros) ||
           (source->width && source->address == other->rows[SOURCE].address &&
            source->pitch == other->rows[SOURCE].pitch &&
            one->rows[DESTINATION].address == other->rows[DESTINATION].address);
}

static enum overlap compare_rows(const struct shared_bytes *shared, struct race *race)
{
    const struct work *const earlier = shared->works[0];
    const struct work *const later = shared->works[1];
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        for (size_t j = 0; j < SIDE_COUNT; j++) {
            if (i == j && (i == SOURCE || write_the_same(earlier, later)))
                continue;
            const uint64_t byte = first_common_byte(&earlier->rows[i], &later->rows[j],
                                                    shared->starts[1] - shared->starts[0],
                                                    shared->starts[0], shared->size);
            if (byte == UINT64_MAX)
                continue;
            race->earlier = party_of(earlier, NULL, i == DESTINATION);
            race->later = party_of(later, NULL, j == DESTINATION);
            race->offset = byte - shared->starts[0];
            return OVERLAP_PROVED;
        }
    }
    return NO_OVERLAP;
}

static bool has_access_in(const struct launch_window *window)
{
    for (size_t i = 0; i < window->footprint->count; i++)
        if (window->footprint->each[i].address - window->start < window->size)
            return true;
    return false;
}

static bool is_followed(const struct launch_window *window)
{
    return !window->footprint->is_cut || has_access_in(window);
}

struct rows_test {
    struct rows rows; /* in the kernel's addresses */
    bool rows_are_written;
    bool writes_zeros;
    const struct work *kernel;
    bool has_seen_design;
};

/* A copy may well set a flag that a kernel polls, or fetch one that it sets. */
static bool conflicts_with_rows(const struct access *access, void *context)
{
    struct rows_test *const test = context;
    const bool writes_zeros =
        access->has_value && access->size <= sizeof access->value && access->value == 0;
    if ((!test->rows_are_written && !is_writing(access)) || may_follow_flag(test->kernel, access) ||
        (test->writes_zeros && writes_zeros) ||
        !is_in_rows(&test->rows, access->address, access->size))
        return false;
    const bool is_flag =
        access->is_strong &&
        (test->rows_are_written ? test->kernel->is_gate
                                : test->kernel->is_own && test->kernel->may_signal);
    test->has_seen_design |= is_flag && !test->rows_are_written;
    return !is_flag;
}

static struct launch_window narrow_to(struct launch_window window, uint64_t start, uint64_t size)
{
    const uint64_t end =
        window.start + window.size < start + size ? window.start + window.size : start + size;
    window.start = window.start > start ? window.start : start;
    window.size = end > window.start ? end - window.start : 0;
    return window;
}

static enum overlap compare_kernel_with_rows(const struct shared_bytes *shared, size_t which,
                                             struct race *race)
{
    struct work *const kernel = shared->works[which];
    const struct work *const other = shared->works[!which];
    const struct launch_window whole = {&kernel->launch, footprint_of(kernel),
                                        shared->starts[which], shared->size};
    if (!whole.footprint)
        return OVERLAP_UNKNOWN;
    SCOPED_CHARGE;
    struct rows_test test = {.kernel = kernel};
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        test.rows = other->rows[side];
        test.rows.address += shared->starts[which] - shared->starts[!which];
        test.rows_are_written = side == DESTINATION;
        test.writes_zeros = test.rows_are_written && other->writes_zeros;
        const struct launch_window window =
            narrow_to(whole, test.rows.address, extent_of_work(other, side));
        struct access access;
        if (!window.size ||
            !find_access(&window, conflicts_with_rows, &test, SIMULATED_STEPS, &access))
            continue;
        *(which ? &race->later : &race->earlier) = party_of(kernel, &access, is_writing(&access));
        *(which ? &race->earlier : &race->later) = party_of(other, NULL, test.rows_are_written);
        const uint64_t from = access.address > window.start ? access.address : window.start;
        race->offset = first_byte_in_rows(&test.rows, from) - whole.start;
        return OVERLAP_PROVED;
    }
    if (test.has_seen_design)
        return OVERLAP_BY_DESIGN;
    return is_followed(&whole) ? NO_OVERLAP : OVERLAP_UNKNOWN;
}

static bool store_the_same(const struct access *one, const struct access *other)
{
    return one->kind == ACCESS_WRITE && other->kind == ACCESS_WRITE && one->has_value &&
           other->has_value && one->value == other->value;
}

static bool are_in_conflict(const struct access *earlier, const struct access *later, void *context)
{
    const struct shared_bytes *const shared = context;
    return (is_writing(earlier) || is_writing(later)) &&
           !(earlier->is_strong && later->is_strong) &&
           !may_follow_flag(shared->works[0], earlier) &&
           !may_follow_flag(shared->works[1], later) && !store_the_same(earlier, later);
}

/* What a kernel does before it lets the next one start is over by then. */
static bool are_in_conflict_early(const struct access *earlier, const struct access *later,
                                  void *context)
{
    return earlier->follows_trigger && !later->may_follow_wait &&
           are_in_conflict(earlier, later, context);
}

static enum overlap compare_kernels(const struct shared_bytes *shared, struct race *race)
{
    struct launch_window windows[2];
    struct access found[2];
    /* Simulating the second may drop the first's footprint, if that is the oldest. */
    footprint_of(shared->works[0]);
    footprint_of(shared->works[1]);
    footprint_of(shared->works[0]);
    for (size_t i = 0; i < 2; i++)
        windows[i] = (struct launch_window){&shared->works[i]->launch, shared->works[i]->footprint,
                                            shared->starts[i], shared->size};
    if (!windows[0].footprint || !windows[1].footprint)
        return OVERLAP_UNKNOWN;
    SCOPED_CHARGE;
    if (!find_access_pair(windows, race->is_early_start ? are_in_conflict_early : are_in_conflict,
                          (void *)shared, SIMULATED_STEPS, found))
        return race->is_early_start || (is_followed(&windows[0]) && is_followed(&windows[1]))
                   ? NO_OVERLAP
                   : OVERLAP_UNKNOWN;
    race->earlier = party_of(shared->works[0], &found[0], is_writing(&found[0]));
    race->later = party_of(shared->works[1], &found[1], is_writing(&found[1]));
    race->offset = 0;
    for (size_t i = 0; i < 2; i++)
        if (found[i].address > shared->starts[i] + race->offset)
            race->offset = found[i].address - shared->starts[i];
    return OVERLAP_PROVED;
}

enum overlap find_overlap(const struct shared_bytes *shared, struct race *race)
{
    if (is_kernel(shared->works[0]) && is_kernel(shared->works[1]))
        return compare_kernels(shared, race);
    if (is_kernel(shared->works[0]) || is_kernel(shared->works[1]))
        return compare_kernel_with_rows(shared, is_kernel(shared->works[1]), race);
    return compare_rows(shared, race);
}

bool conflicts_with_host(struct work *work, uint64_t address, bool host_writes, struct party *party)
{
    struct work host = {.name.kind = WORK_HOST};
    host.rows[host_writes ? DESTINATION : SOURCE] = (struct rows){address, 1, 1, 1};
    struct race race = {0};
    const struct shared_bytes shared = {{work, &host}, {address, address}, 1};
    const bool is_proved = find_overlap(&shared, &race) == OVERLAP_PROVED;
    *party = race.earlier;
    return is_proved;
}
