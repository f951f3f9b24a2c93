/* What is said of a race, and of a read of unwritten memory. Each hint has a case without it. */
#include "support/harness.h"

#include "diagnose/rules/rules.h"
#include "support/made_record.h"

static struct record *record;
static struct race race;
static struct unwritten_use use;
static char text[16384];

static struct party kernel_on(uint64_t stream, bool writes)
{
    return (struct party){.work = {.kind = WORK_KERNEL,
                                   .kernel = make_kernel(record, "_Z5scalePf", 1, 8),
                                   .shape = {{2, 1, 1}, {32, 1, 1}, 0},
                                   .stream = {stream, STREAM_NON_BLOCKING}},
                          .writes = writes};
}

static int begin(void **state)
{
    const struct buffer_name buffer = {.start = 1 << 20, .size = 400, .kind = DEVICE_BUFFER};
    (void)state;
    if (record)
        munmap(record, sizeof *record);
    record = make_record();
    race = (struct race){kernel_on(0x10, true), kernel_on(0x20, false), buffer, .offset = 12};
    use = (struct unwritten_use){kernel_on(0x10, false), .buffer = buffer, .offset = 8};
    return 0;
}

static const char *explain(rule *apply)
{
    static struct roomy_report roomy;
    const struct facts facts = {.race = &race, .unwritten = &use, .view.record = record};
    report_begin(&roomy.report, &roomy.room, CUCHECK_LIB_CUDA, 1, &(cucheck_site){0});
    assert_false(apply(&(struct facts){0}, &roomy.report));
    assert_true(apply(&facts, &roomy.report));
    cucheck_format_report(&roomy.report, CUCHECK_FORMAT_TEXT, text, sizeof text);
    return text;
}

static uint32_t make_script_site(void)
{
    return keep_bytes(record, &(struct saved_frames){.has_script = true},
                      sizeof(struct saved_frames));
}

TEST(a_race_between_streams)
{
    assert_contains(explain(rule_race),
                    "this kernel reads byte 12 of a device buffer of 400 bytes, "
                    "which an earlier kernel writes");
    assert_contains(text, "cudaStreamWaitEvent");
    assert_lacks(text, "do not wait for each other");
    race.earlier.work.stream.kind = STREAM_LEGACY;
    assert_contains(explain(rule_race), "do not wait for each other");
    race.later.work.site = make_script_site();
    assert_contains(explain(rule_race), "with wait_stream or wait_event");
    assert_lacks(text, "cudaStreamWaitEvent");
    assert_lacks(text, "cudaMemset");
}

TEST(only_nodes_of_one_launch_lack_an_edge)
{
    race.earlier.work.is_node = race.later.work.is_node = true;
    assert_lacks(explain(rule_race), "edge");
    race.later.work.stream = race.earlier.work.stream;
    assert_contains(explain(rule_race), "add an edge");
    assert_lacks(text, "two streams");
}

TEST(a_kernel_that_starts_early)
{
    race.is_early_start = true;
    assert_contains(explain(rule_race), "call cudaGridDependencySynchronize()");
    assert_lacks(text, "cudaStreamWaitEvent");
}

TEST(only_a_copy_can_be_made_blocking)
{
    race.later = (struct party){.work = {.kind = WORK_HOST, .site = make_script_site()}};
    assert_contains(explain(rule_race), "with synchronize() on its stream");
    assert_lacks(text, "non_blocking");
    race.earlier.work.kind = WORK_DOWNLOAD;
    assert_contains(explain(rule_race), "or copy without non_blocking");
}

TEST(only_pytorch_has_record_stream)
{
    race.former = (struct buffer_name){.size = 64, .kind = CUPY_ARRAY, .is_freed = true};
    assert_contains(explain(rule_race), "whose memory was reused");
    assert_lacks(text, "record_stream");
    race.former.kind = PYTORCH_TENSOR;
    assert_contains(explain(rule_race), "call record_stream");
}

TEST(the_advice_follows_the_last_writer)
{
    assert_contains(explain(rule_unwritten), "fill it first, with cudaMemset");
    use.writer.work.kind = WORK_FILL;
    assert_contains(explain(rule_unwritten), "size of that memset, which counts bytes");
    use.writer = kernel_on(0x10, true);
    assert_contains(explain(rule_unwritten), "check that that kernel covers all that is read");
    assert_lacks(text, "blocks");
    use.is_grid_short = true;
    assert_contains(explain(rule_unwritten), "with enough blocks");
}

TEST(a_script_gets_advice_in_its_own_terms)
{
    use.reader.work.site = make_script_site();
    assert_contains(explain(rule_unwritten), "zeros in place of empty");
    use.writer.work.kind = WORK_UPLOAD;
    assert_lacks(explain(rule_unwritten), "counts bytes");
}

TEST(only_an_unproved_use_may_be_spare_room)
{
    assert_contains(explain(rule_unwritten), "spare room");
    assert_contains(text, "reads byte 8 of a device buffer of 400 bytes");
    use.is_proved = use.is_index = true;
    assert_lacks(explain(rule_unwritten), "spare room");
    assert_contains(text, "becomes part of an address");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_race_between_streams, begin),
        cmocka_unit_test_setup(only_nodes_of_one_launch_lack_an_edge, begin),
        cmocka_unit_test_setup(a_kernel_that_starts_early, begin),
        cmocka_unit_test_setup(only_a_copy_can_be_made_blocking, begin),
        cmocka_unit_test_setup(only_pytorch_has_record_stream, begin),
        cmocka_unit_test_setup(the_advice_follows_the_last_writer, begin),
        cmocka_unit_test_setup(a_script_gets_advice_in_its_own_terms, begin),
        cmocka_unit_test_setup(only_an_unproved_use_may_be_spare_room, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
