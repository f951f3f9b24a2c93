/* Kernels' names, and a record that its process has overwritten. */
#include "support/harness.h"

#include "diagnose/match/signature.h"
#include "protocol/notice.h"
#include "protocol/record.h"

#include <sys/mman.h>

static void assert_signature(const char *kernel, const char *name, const char *types)
{
    const struct signature signature = read_signature(kernel, strlen(types));
    assert_string_equal(signature.name, name);
    for (size_t i = 0; types[i]; i++)
        assert_int_equal("?*iuf"[signature.types[i]], types[i]);
}

TEST(names_and_types_are_read_from_a_signature)
{
    assert_signature("axpy(int, float const*, unsigned long, double)", "axpy", "i*uf");
    assert_signature("void a::(anonymous namespace)::map<f(int)::{lambda(int, char*)#1}, "
                     "4>(pair<int*, char*>, void (*)(int, int), view<2, 3>*)",
                     "map", "??*");
    assert_signature("plain_c", "plain_c", "??");
    assert_signature("__main__::fill[abi:v1][abi:cw51](Array<int, 1>, long long)", "fill", "?i");
    assert_signature("void tagged[abi:cxx11]<int>(int*)", "tagged", "*");
    assert_signature("more_than_counted(int*, int*)", "more_than_counted", "?");
    assert_signature("void cut<int, lo [cut]", "cut", "?");
    assert_signature("))>", "", "?");
    assert_signature("", "", "");
}

/* Mostly small numbers, since those lead somewhere. */
static void scribble(void *start, size_t size, uint64_t *seed)
{
    uint32_t *const words = start;
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = next_random(seed) % 2 ? 0 : next_random(seed) >> next_random(seed) % 32;
}

static void overwrite(struct record *record, uint64_t *seed)
{
    scribble(record, offsetof(struct record, launches), seed);
    scribble(&record->launches, 8192, seed);
    scribble(&record->nodes, 8192, seed);
    scribble(&record->ended_buffers, 8192, seed);
    scribble(record->live, 8192, seed);
    scribble(&record->store, 8192, seed);
    record->version = PROTOCOL_VERSION;
    record->live_count = record->live_count % 128;
    record->launches.cursor = 100;
    for (size_t i = 0; i < 100; i++)
        record->launches.entries[i].number = record->nodes.entries[i].number = i + 1;
}

TEST(an_overwritten_record_still_gives_one_report)
{
    enum { ROUNDS = 200 };
    struct record *const record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct fault_notice notice = {.kind = NOTICE_OVER, .status = 700, .has_file = true};
    char summary[SUMMARY_SIZE];
    uint64_t seed = 1;
    int with_suspects = 0;
    for (int round = 0; round < ROUNDS; round++) {
        overwrite(record, &seed);
        snprintf(notice.path, sizeof notice.path, "test/dumps/%s.nvcudmp",
                 round % 2 ? "one_too_far" : "none");
        cucheck_report_fault_(&notice, record, sizeof *record, summary, sizeof summary);
        with_suspects += strstr(captured.text, "suspect:") != NULL;
    }
    munmap(record, sizeof *record);
    assert_int_equal(captured.count, ROUNDS);
    assert_true(with_suspects > 0);
}

TEST(an_overwritten_record_still_gives_a_hang_and_damage_one_report)
{
    enum { ROUNDS = 200 };
    struct record *const record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct fault_notice notice = {.hang = {.is_hang = true, .count = 1},
                                  .damage = {.start = 1 << 22, .size = 1, .after.count = 1},
                                  .path = "test/dumps/barrier.nvcudmp"};
    char summary[SUMMARY_SIZE];
    uint64_t seed = 2;
    int with_pending = 0;
    for (int round = 0; round < ROUNDS; round++) {
        overwrite(record, &seed);
        notice.kind = round % 3 ? NOTICE_OVER : NOTICE_DAMAGE;
        notice.has_file = round % 2;
        cucheck_report_fault_(&notice, record, sizeof *record, summary, sizeof summary);
        with_pending += strstr(captured.text, "pending:") != NULL;
    }
    munmap(record, sizeof *record);
    assert_int_equal(captured.count, ROUNDS);
    assert_true(with_pending > 0);
}

TEST(an_overwritten_record_still_gives_a_shortage_one_report)
{
    enum { ROUNDS = 200, BLOCKS = 256 };
    struct record *const record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    const struct fault_notice notice = {.kind = NOTICE_SHORTAGE};
    char summary[SUMMARY_SIZE];
    uint64_t seed = 3;
    int with_holders = 0;
    for (int round = 0; round < ROUNDS; round++) {
        overwrite(record, &seed);
        scribble(record->blocks_at_shortage, BLOCKS * sizeof(struct block), &seed);
        for (size_t i = 0; i < BLOCKS; i++) {
            record->blocks_at_shortage[i].kind %= CUPY_ARRAY + 1;
            record->blocks_at_shortage[i].cache %= FRAMEWORK_COUNT + 1;
        }
        record->shortage.block_count = BLOCKS;
        cucheck_report_fault_(&notice, record, sizeof *record, summary, sizeof summary);
        with_holders += strstr(captured.text, "holder:") != NULL;
    }
    munmap(record, sizeof *record);
    assert_int_equal(captured.count, ROUNDS);
    assert_true(with_holders > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CAPTURING(names_and_types_are_read_from_a_signature),
        CAPTURING(an_overwritten_record_still_gives_one_report),
        CAPTURING(an_overwritten_record_still_gives_a_hang_and_damage_one_report),
        CAPTURING(an_overwritten_record_still_gives_a_shortage_one_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
