/* The vector clocks, against the sets of work that each point follows. */
#include "support/harness.h"

#include "agent/accesses/clock.h"

enum { MOST_STREAMS = 3 * LANES, EVENTS = 8, WORK = 1024, WORD_BITS = 64 };

struct point {
    struct clock clock;
    uint8_t lane;
    uint64_t follows[WORK / WORD_BITS];
};

struct tally {
    size_t unordered; /* pairs of work */
    size_t hidden;    /* those of them that the clocks take to be ordered */
};

static void join_points(struct point *point, const struct point *other)
{
    join_clock(&point->clock, &other->clock);
    for (size_t i = 0; i < WORK / WORD_BITS; i++)
        point->follows[i] |= other->follows[i];
}

static void check_point(const struct point *point, const struct stamp *stamps, size_t count,
                        struct tally *tally)
{
    for (size_t i = 0; i < count; i++) {
        const bool is_passed = has_passed(&point->clock, stamps[i]);
        if (point->follows[i / WORD_BITS] >> i % WORD_BITS & 1U) {
            assert_true(is_passed);
        } else {
            tally->unordered++;
            tally->hidden += is_passed;
        }
    }
}

/* It begins as if the host had waited for earlier tests' work, which frees every lane. */
static struct tally run_streams(uint64_t seed, size_t stream_count)
{
    static struct point streams[MOST_STREAMS];
    static struct stamp stamps[WORK];
    struct point events[EVENTS] = {0};
    struct tally tally = {0};
    for (size_t i = 0; i < stream_count; i++)
        streams[i] = (struct point){.clock = *clock_of_all_work()};
    for (size_t count = 0; count < WORK;) {
        struct point *const stream = &streams[next_random(&seed) % stream_count];
        struct point *const event = &events[next_random(&seed) % EVENTS];
        const uint32_t choice = next_random(&seed) % 4;
        if (choice == 0) {
            *event = *stream;
        } else if (choice == 1) {
            join_points(stream, event);
        } else {
            stamps[count] = advance_clock(&stream->clock, stream->lane);
            stream->lane = stamps[count].lane;
            stream->follows[count / WORD_BITS] |= UINT64_C(1) << count % WORD_BITS;
            check_point(stream, stamps, ++count, &tally);
        }
    }
    return tally;
}

TEST(with_few_streams_the_order_is_exact)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        const struct tally tally = run_streams(seed, 2 + seed);
        assert_true(tally.unordered > WORK);
        assert_int_equal(tally.hidden, 0);
    }
}

TEST(with_more_streams_than_lanes_no_order_is_lost)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        const struct tally tally = run_streams(seed, MOST_STREAMS);
        assert_in_range(tally.hidden, 1, tally.unordered / 4 * 3);
    }
}

TEST(a_join_keeps_the_oldest_gate)
{
    struct clock clock = {0};
    join_clock(&clock, &(struct clock){.open_gate = 7});
    join_clock(&clock, &(struct clock){.open_gate = 9});
    join_clock(&clock, &(struct clock){0});
    assert_int_equal(clock.open_gate, 7);
    join_clock(&clock, &(struct clock){.open_gate = 5});
    assert_int_equal(clock.open_gate, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_few_streams_the_order_is_exact),
        cmocka_unit_test(with_more_streams_than_lanes_no_order_is_lost),
        cmocka_unit_test(a_join_keeps_the_oldest_gate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
