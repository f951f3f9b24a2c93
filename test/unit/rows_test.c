/* The bytes that two copies share, against a list of each one's bytes. */
#include "support/harness.h"

#include "agent/order/overlap.h"

enum { SPACE = 256, BASE = 1 << 20, ROUNDS = 5000 };

static struct rows random_rows(uint64_t *seed, uint64_t base, bool bytes[SPACE])
{
    const uint64_t start = next_random(seed) % 64;
    const uint64_t width = 1 + next_random(seed) % 8;
    const uint64_t height = 1 + next_random(seed) % 8;
    const uint64_t pitch = height == 1 ? width : width + 1 + next_random(seed) % 12;
    memset(bytes, 0, SPACE);
    for (uint64_t i = 0; i < width * height; i++)
        bytes[start + i / width * pitch + i % width] = true;
    return (struct rows){base + start, width, pitch, height};
}

TEST(the_next_byte_of_rows)
{
    uint64_t seed = 1;
    bool bytes[SPACE];
    for (int round = 0; round < ROUNDS; round++) {
        const struct rows rows = random_rows(&seed, BASE, bytes);
        uint64_t next = UINT64_MAX;
        for (uint64_t i = SPACE; i-- > 0;) {
            next = bytes[i] ? BASE + i : next;
            assert_int_equal(first_byte_in_rows(&rows, BASE + i), next);
            assert_int_equal(is_in_rows(&rows, BASE + i, 4), next < BASE + i + 4);
        }
    }
    assert_false(is_in_rows(&(struct rows){0}, 0, UINT64_MAX));
}

/* The guard may have given the two different addresses for the same bytes. */
TEST(the_first_byte_that_two_copies_share)
{
    static const uint64_t later_bases[] = {BASE, BASE / 2, (uint64_t)BASE * 2};
    uint64_t seed = 2;
    int races = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const uint64_t bases[] = {BASE, later_bases[round % 3]};
        const uint64_t start = next_random(&seed) % 48;
        const uint64_t end = start + 1 + next_random(&seed) % (SPACE - start);
        struct work earlier = {.name.kind = WORK_COPY};
        struct work later = {.name.kind = WORK_COPY};
        const size_t sides[] = {next_random(&seed) % SIDE_COUNT, next_random(&seed) % SIDE_COUNT};
        bool bytes[2][SPACE];
        earlier.rows[sides[0]] = random_rows(&seed, bases[0], bytes[0]);
        later.rows[sides[1]] = random_rows(&seed, bases[1], bytes[1]);
        uint64_t first = start;
        while (first < end && !(bytes[0][first] && bytes[1][first]))
            first++;
        const bool is_race = first < end && (sides[0] == DESTINATION || sides[1] == DESTINATION);
        const struct shared_bytes shared = {
            {&earlier, &later}, {bases[0] + start, bases[1] + start}, end - start};
        struct race race = {0};
        assert_int_equal(find_overlap(&shared, &race), is_race ? OVERLAP_PROVED : NO_OVERLAP);
        if (!is_race)
            continue;
        races++;
        assert_int_equal(race.offset, first - start);
        assert_int_equal(race.earlier.writes, sides[0] == DESTINATION);
        assert_int_equal(race.later.writes, sides[1] == DESTINATION);
    }
    assert_in_range(races, ROUNDS / 10, ROUNDS / 10 * 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_byte_of_rows),
        cmocka_unit_test(the_first_byte_that_two_copies_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
