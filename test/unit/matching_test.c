/* Which launch, moment and buffer a fault belongs to, and what is said when that is not certain. */
#include "support/harness.h"

#include "diagnose/match/unfinished.h"
#include "diagnose/rules/rules.h"
#include "support/made_record.h"

#define BASE UINT64_C(0x7f0000000000)
#define FAR (UINT64_C(1) << 36U)
#define HOST UINT64_C(0x550000000000)
#define WORDS(...) ((const uint64_t[]){__VA_ARGS__})
#define STORE "_Z5storePfl"

static struct record *record;
static uint32_t store;
static struct facts facts;
static struct fault fault;
static struct fault_snapshot snapshot;
static struct roomy_report roomy;
static char text[16384], causes[4096], hints[4096];

static int begin(void **state)
{
    static struct host_range heap = {HOST, HOST + (1 << 20), IN_HOST_HEAP};
    static const struct driver_log no_log;
    (void)state;
    if (record)
        munmap(record, sizeof *record);
    record = make_record();
    store = make_kernel(record, STORE, 2, 8);
    facts = (struct facts){.library = CUCHECK_LIB_CUDA,
                           .code = CUDA_ERROR_ILLEGAL_ADDRESS,
                           .log = &no_log,
                           .view = {record, 1, &heap, NULL}};
    return 0;
}

static void join(char *buffer, size_t size, const struct remarks *remarks)
{
    struct text joined = text_in(buffer, size);
    for (size_t i = 0; i < remarks->count; i++)
        text_printf(&joined, "%s\n", remarks->items[i].text);
}

static void explain(rule *apply)
{
    index_buffers(&facts.view);
    report_begin(&roomy.report, &roomy.room, facts.library, facts.code, &(cucheck_site){0});
    apply(&facts, &roomy.report);
    cucheck_format_report(&roomy.report, CUCHECK_FORMAT_TEXT, text, sizeof text);
    join(causes, sizeof causes, &roomy.report.causes);
    join(hints, sizeof hints, &roomy.report.hints);
    free(facts.view.index);
}

static void see_page(uint64_t address)
{
    facts.dump.page_fault =
        (struct page_fault){.start = address / 4096 * 4096, .size = 4096, .is_write = true};
}

/* A write through the first argument. With no `arguments` the warp had finished; with an `address`
 * of 0, its registers had lost that. */
static void see_dump(uint32_t kernel, const char *name, const uint64_t *arguments, uint64_t address)
{
    const struct kernel *const stored = in_store(&record->store, kernel);
    fault = (struct fault){.exception = 14};
    snapshot = (struct fault_snapshot){.kernel_hash = stored->hash,
                                       .parameters = stored->parameters,
                                       .has_arguments = arguments != NULL,
                                       .access = {.kind = ACCESS_WRITE, .size = 4},
                                       .origins.count = 1,
                                       .toucher_count = address != 0,
                                       .touchers[0].address = address};
    if (arguments)
        memcpy(snapshot.arguments, arguments, stored->parameters.size);
    facts.dump.fault = &fault;
    facts.dump.snapshot = &snapshot;
    facts.dump.kernel = name;
}

static void explain_store(const uint64_t *arguments, uint64_t address)
{
    see_dump(store, "store(float*, long)", arguments, address);
    explain(explain_access);
}

static void launch_and_explain(uint64_t pointer, uint64_t address)
{
    make_launch(record, store, WORDS(pointer, 1));
    explain_store(WORDS(pointer, 1), address);
}

static struct object *allocate(uint64_t offset, uint64_t size)
{
    return make_buffer(record, POOL_BUFFER, BASE + offset, size);
}

static void assert_is_an_overrun(void)
{
    assert_contains(causes,
                    "past the end of a stream-ordered buffer of 4096 bytes, which argument 1");
    assert_lacks(text, "freed");
}

TEST(a_free_after_a_launch_that_is_lost_is_no_use_after_free)
{
    struct object *const buffer = allocate(0, 4096);
    make_graph_launch(record, 0);
    end_buffer(record, buffer);
    explain_store(WORDS(BASE, 1), BASE + FAR);
    assert_is_an_overrun();
    explain_store(WORDS(BASE, 1), 0);
    assert_lacks(causes, "freed");
    make_graph_launch(record, 0);
    explain_store(WORDS(BASE, 1), 0);
    assert_lacks(causes, "freed");
    assert_contains(hints, "cannot tell whether before this launch");
    see_page(BASE);
    explain_store(WORDS(BASE, 1), 0);
    assert_contains(causes, "buffer of 4096 bytes that had been freed");
}

TEST(a_free_before_every_launch_that_is_lost_is_one)
{
    end_buffer(record, allocate(0, 4096));
    make_graph_launch(record, 0);
    explain_store(WORDS(BASE, 1), 0);
    assert_contains(causes, "buffer of 4096 bytes that had been freed");
}

TEST(a_launch_that_the_record_has_dropped)
{
    const uint32_t other = make_kernel(record, "other", 0, 0);
    struct object *const buffer = allocate(0, 4096);
    make_launch(record, store, WORDS(BASE, 1));
    end_buffer(record, buffer);
    for (int i = 0; i < KEPT_LAUNCHES; i++)
        make_launch(record, other, NULL);
    explain_store(WORDS(BASE, 1), BASE + FAR);
    assert_is_an_overrun();
}

TEST(a_node_that_was_changed_after_its_launch)
{
    struct object *const first = allocate(0, 4096);
    allocate(1 << 20, 64);
    make_graph_launch(record, 1);
    end_buffer(record, first);
    fill_entry(record, true, store, WORDS(BASE + (1 << 20), 0))->tick = moment_now(record);
    make_graph_launch(record, 1);
    explain_store(WORDS(BASE, 1), BASE + FAR);
    assert_is_an_overrun();
    explain_store(NULL, 0);
    assert_lacks(causes, "64 bytes");
    assert_lacks(text, "launched:");
}

static void loop_over(const uint64_t sizes[3])
{
    for (size_t i = 0; i < 3; i++) {
        struct object *const buffer = allocate(0, sizes[i]);
        make_launch(record, store, WORDS(BASE, 1));
        end_buffer(record, buffer);
    }
    explain_store(WORDS(BASE, 1), BASE + FAR);
}

TEST(an_address_that_several_buffers_have_had)
{
    loop_over(WORDS(1 << 20, 65536, 4096));
    assert_lacks(causes, "buffer");
    assert_contains(causes, "through argument 1");
    assert_contains(hints, "was in: a stream-ordered buffer of 4096 bytes, or");
    begin(NULL);
    loop_over(WORDS(4096, 4096, 4096));
    assert_is_an_overrun();
}

TEST(the_page_clears_a_launch_whose_buffer_held_it)
{
    struct object *const large = make_buffer(record, DEVICE_BUFFER, BASE, 24 << 20);
    make_launch(record, store, WORDS(BASE, 1));
    end_buffer(record, large);
    make_buffer(record, DEVICE_BUFFER, BASE, 4 << 20);
    see_page(BASE + (4 << 20));
    launch_and_explain(BASE, BASE + (4 << 20));
    assert_contains(causes, "just past the end of a device buffer of 4 MiB");
}

TEST(a_graphs_buffers_take_turns)
{
    end_buffer(record, make_buffer(record, GRAPH_BUFFER, BASE, 4096));
    record->ended_buffers.each[0].ending = ENDED_UNSEEN;
    make_buffer(record, GRAPH_BUFFER, BASE, 1 << 20);
    launch_and_explain(BASE, BASE + FAR);
    assert_lacks(causes, "1 MiB");
    assert_contains(hints, "a graph's buffer of 4096 bytes");
}

TEST(a_pointer_to_the_end_of_its_array)
{
    static const char own[] = "argument 1 is just past the end of a stream-ordered buffer of 4096";
    allocate(0, 4096);
    struct object *const next = allocate(4096, 1024);
    launch_and_explain(BASE + 4096, BASE - FAR);
    assert_lacks(causes, "1024 bytes");
    assert_contains(hints, own);
    explain_store(WORDS(BASE + 4096, 1), BASE + FAR);
    assert_contains(causes, "past the end of a stream-ordered buffer of 1024 bytes");
    record->queues[1].done.finished = 1;
    end_buffer(record, next);
    make_launch(record, store, WORDS(BASE + 4096, 1))->tick = 1;
    explain_store(WORDS(BASE + 4096, 1), 0);
    assert_lacks(causes, "freed");
    assert_contains(hints, own);
    see_page(BASE + 4096);
    explain_store(WORDS(BASE + 4096, 1), 0);
    assert_contains(causes, "of 1024 bytes that had been freed");
}

TEST(a_pointer_just_before_its_array)
{
    for (int kind = 0; kind < 3; kind++) {
        begin(NULL);
        struct object *const previous = allocate(0, kind == 2 ? 100 : 1024);
        allocate(1024, 4096);
        if (kind == 1)
            end_buffer(record, previous);
        launch_and_explain(BASE + 1020, BASE + FAR);
        assert_lacks(causes, "buffer");
        assert_contains(hints, "is 4 bytes before the start of a stream-ordered buffer of 4096");
    }
    launch_and_explain(BASE + 8, BASE + FAR);
    assert_contains(causes, "past the end of a stream-ordered buffer of 100 bytes");
}

TEST(a_pointer_just_past_its_array)
{
    allocate(0, 4096);
    allocate(4096, 1000);
    allocate(8192, 1024);
    launch_and_explain(BASE + 4100, BASE - FAR);
    assert_lacks(causes, "buffer");
    assert_contains(hints, "is 4 bytes past the end of a stream-ordered buffer of 4096 bytes");
    launch_and_explain(BASE + 5100, BASE - FAR);
    assert_contains(hints, "is 4 bytes past the end of a stream-ordered buffer of 1000 bytes");
    assert_lacks(text, "1024 bytes");
}

TEST(a_running_kernel_that_two_streams_have_launched)
{
    const struct running_kernel running = {
        .hash = hash_string(0, STORE), .grid = {.grid_dim = {1, 1, 1}, .block_dim = {32, 1, 1}}};
    struct run run;
    record->queues[1].marked = record->queues[2].marked = 9;
    make_launch(record, store, WORDS(0, 0))->mark = 1;
    struct launch *const second = make_launch(record, store, WORDS(0, 1));
    second->mark = 2;
    assert_int_equal(find_running(record, &running, &run), SURE_FIT);
    assert_int_equal(run.moment, 0);
    second->queue = 2;
    assert_int_equal(find_running(record, &running, &run), POSSIBLE_FIT);
}

TEST(a_freed_buffer_that_the_fault_lies_far_from)
{
    end_buffer(record, allocate(0, 1 << 30));
    launch_and_explain(BASE + 80, BASE + FAR);
    assert_lacks(causes, "freed");
    assert_lacks(hints, "free it only");
    launch_and_explain(BASE + 80, BASE + 84);
    assert_contains(causes, "80 bytes into a stream-ordered buffer of 1 GiB that had been freed");
}

TEST(the_page_says_how_far_an_index_went)
{
    allocate(0, 4096);
    see_page(BASE + 8192);
    launch_and_explain(BASE, 0);
    assert_contains(hints, "the page that faulted begins 4096 bytes past the end of that buffer");
    facts.dump.page_fault.is_write = false;
    explain_store(WORDS(BASE, 1), 0);
    assert_lacks(hints, "the page");
    see_page(BASE + 2 * FAR);
    launch_and_explain(BASE + FAR, 0);
    assert_contains(hints, "the fault lies about 64.0 GiB above argument 1");
    assert_lacks(hints, "never have been set");
}

TEST(the_page_may_be_another_pointers)
{
    const uint32_t copy = make_kernel(record, "_Z4copyPfS_", 2, 8);
    end_buffer(record, allocate(0, 1 << 20));
    end_buffer(record, allocate(FAR, 2 << 20));
    make_launch(record, copy, WORDS(BASE, BASE + FAR));
    see_page(BASE + FAR);
    see_dump(copy, "copy(float*, float*)", WORDS(BASE, BASE + FAR), 0);
    explain(explain_access);
    assert_contains(causes, "buffer of 1 MiB that had been freed");
}

TEST(a_live_buffer_of_another_context_is_neither_overrun_nor_freed)
{
    struct object *const buffer = allocate(0, 4096);
    record->context_count = 3;
    buffer->context = 2;
    make_launch(record, store, WORDS(BASE, 1));
    end_buffer(record, buffer);
    see_page(BASE);
    explain_store(WORDS(BASE, 1), BASE);
    assert_lacks(causes, "freed");
    assert_lacks(hints, "index");
    assert_contains(hints, "another context allocated");
}

TEST(a_thread_in_a_buffer_that_came_after_the_launch_is_not_blamed)
{
    end_buffer(record, allocate(0, 4096));
    make_launch(record, store, WORDS(0, 1));
    allocate(0, 4096);
    see_dump(store, "store(float*, long)", WORDS(0, 1), BASE);
    snapshot.origins = (struct origins){.has_loaded = true};
    snapshot.touchers[snapshot.toucher_count++] = (struct toucher){{17, 0, 0}, BASE + FAR};
    see_page(BASE + FAR);
    explain(explain_access);
    assert_contains(causes, "thread (17,0,0)");
    assert_lacks(text, "freed");
}

TEST(a_null_argument_is_blamed_only_if_no_other_can_be_the_address)
{
    allocate(0, 4096);
    for (int is_address = 0; is_address < 2; is_address++) {
        const uint64_t *const arguments = WORDS(0, is_address ? BASE : 64);
        see_dump(store, "store(float*, long)", arguments, is_address ? BASE + FAR : 64);
        snapshot.origins = (struct origins){.count = 2, .constants = {0, 8}};
        see_page(snapshot.touchers[0].address);
        explain(explain_access);
        assert_int_equal(occurrences(causes, "argument 1, which is null"), !is_address);
    }
    assert_lacks(hints, "null");
    assert_contains(hints, "the address may come from argument 2");
}

TEST(a_small_number_is_no_pointer_into_a_page_near_null)
{
    see_dump(store, "store(span, span)", WORDS(4096, 3), 0);
    snapshot.origins.has_unknown = true;
    see_page(4096);
    explain(explain_access);
    assert_contains(causes, "that address is null plus 4096 bytes");
    assert_lacks(causes, "argument");
}

static const char *first_suspect(int status)
{
    facts.code = status;
    explain(name_suspects);
    return roomy.report.notes[0].shown.text;
}

static void launch_from(const char *module, const char *symbol, const uint64_t *arguments)
{
    make_launch(record, make_kernel(record, symbol, 1, 8), arguments)->site =
        make_site(record, module);
}

TEST(suspects_fit_the_status)
{
    allocate(0, 4096);
    launch_from("libtorch_cuda.so", "_Z16nll_loss_forwardPf", WORDS(BASE));
    launch_from("libtorch_cuda.so", "_Z17nll_loss_backwardPf", WORDS(BASE));
    launch_from("app", "_Z4widePd", WORDS(BASE + 4));
    launch_from("app", "_Z4hostPf", WORDS(HOST));
    launch_from("app", "_Z4lastPf", WORDS(BASE));
    launch_from("libtorch_cuda.so", "_Z4fillPf", WORDS(HOST));
    assert_contains(first_suspect(CUDA_ERROR_ILLEGAL_ADDRESS), "host<<<");
    assert_contains(hints, "in the launch of host, argument 1 is host memory");
    assert_lacks(hints, "fill");
    assert_contains(first_suspect(CUDA_ERROR_ASSERT), "nll_loss_forward<<<");
    assert_lacks(text, "host memory");
    assert_contains(first_suspect(CUDA_ERROR_MISALIGNED_ADDRESS), "wide<<<");
    assert_contains(first_suspect(CUDA_ERROR_ILLEGAL_INSTRUCTION), "last<<<");
    assert_lacks(text, "host memory");
}

TEST(suspects_fit_the_page)
{
    allocate(0, 2 << 20);
    end_buffer(record, allocate(FAR, 2 << 20));
    launch_from("app", "_Z4overPf", WORDS(BASE));
    launch_from("app", "_Z5stalePf", WORDS(BASE + FAR));
    launch_from("app", "_Z4hostPf", WORDS(HOST));
    launch_from("app", "_Z4nullPf", WORDS(0));
    launch_from("libcublas.so", "_Z4gemmPf", WORDS(HOST + 65536));
    see_page(BASE + (2 << 20));
    assert_contains(first_suspect(CUDA_ERROR_ILLEGAL_ADDRESS), "over<<<");
    assert_contains(causes, "the driver saw a write in the page at 0x7f0000200000");
    assert_contains(hints, "that page is just past the end of it");
    assert_lacks(hints, "freed");
    see_page(BASE + FAR + 8192);
    assert_contains(first_suspect(0), "stale<<<");
    assert_lacks(causes, "freed");
    see_page(HOST + 65536);
    assert_contains(first_suspect(0), "gemm<<<");
    see_page(0);
    assert_contains(first_suspect(0), "null<<<");
    see_page(BASE + 2 * FAR);
    first_suspect(0);
    assert_lacks(hints, "in the launch of");
    assert_contains(hints, "no argument was seen to point near it");
}

TEST(a_dump_that_was_cut_short_narrows_the_suspects_to_its_kernel)
{
    end_buffer(record, allocate(0, 2 << 20));
    launch_from("app", "_Z5stalePf", WORDS(BASE));
    launch_from("app", "_Z5laterPf", WORDS(BASE));
    see_page(BASE);
    see_dump(store, "stale(float*)", NULL, 0);
    facts.dump.snapshot = NULL;
    explain(explain_access);
    assert_contains(hints, "in the launch of stale, argument 1 is the start of");
    assert_lacks(text, "later");
    assert_lacks(causes, "freed");
    facts.dump.page_fault.size = 0;
    fault.exception = EXCEPTION_OUT_OF_RANGE;
    explain(explain_access);
    assert_contains(text, "stale<<<");
    assert_lacks(hints, "freed");
}

TEST(a_kernel_that_only_reads_did_not_damage_the_slack)
{
    const struct damage damage = {.start = BASE, .size = 100, .after = {BASE + 100, BASE + 103, 4}};
    allocate(0, 100)->born_site = make_site(record, "app");
    facts.damage = &damage;
    launch_from("app", "_Z6writerPf", WORDS(BASE));
    launch_from("app", "_Z6readerPKf", WORDS(BASE));
    explain(rule_damaged_slack);
    assert_contains(roomy.report.notes[0].shown.text, "writer<<<");
    assert_lacks(text, "reader");
    launch_from("app", "_Z5bytesPc", WORDS(BASE));
    explain(rule_damaged_slack);
    assert_string_equal(roomy.report.notes[0].shown.label, "allocated");
    assert_contains(roomy.report.notes[1].shown.text, "writer<<<");
    assert_contains(roomy.report.notes[2].shown.text, "bytes<<<");
}

TEST(the_sanitizer_is_offered_only_for_one_suspect_with_no_line)
{
    launch_from("app", "_Z3onePf", WORDS(BASE));
    explain(name_suspects);
    assert_contains(hints, "compute-sanitizer --tool memcheck --kernel-name kne=_Z3onePf PROGRAM");
    facts.dump.lost = &(struct fault_notice){.kind = NOTICE_PREVIEW};
    explain(name_suspects);
    assert_lacks(hints, "sanitizer");
    facts.dump.lost = NULL;
    launch_from("app", "_Z3twoPf", WORDS(BASE));
    explain(name_suspects);
    assert_lacks(hints, "sanitizer");
}

TEST(the_sanitizer_is_offered_for_a_dump_with_no_address)
{
    allocate(0, 4096);
    launch_and_explain(BASE, 0);
    assert_contains(hints, "for the thread and the address, run: compute-sanitizer");
    launch_and_explain(BASE, BASE + 4096);
    assert_lacks(hints, "sanitizer");
}

TEST(the_cpu_overruns_a_guarded_pinned_buffer)
{
    make_buffer(record, PINNED_BUFFER, BASE, 4096);
    facts.crash = &(struct crash){.address = BASE - 4};
    explain(rule_touched_by_host);
    assert_string_equal(causes, "");
    record->guard = (struct guarded_range){.pinned_start = BASE - FAR, .pinned_size = 2 * FAR};
    explain(rule_touched_by_host);
    assert_contains(causes, "4 bytes before the start of a pinned host buffer of 4096 bytes");
}

TEST(an_index_that_was_read_from_the_slack)
{
    const uint32_t gather = make_kernel(record, "_Z6gatherPfPKi", 2, 8);
    const uint64_t *const arguments = WORDS(BASE, BASE + FAR);
    record->guard = (struct guarded_range){.start = BASE - 2 * FAR, .size = 4 * FAR};
    allocate(0, 4096);
    allocate(FAR, 404);
    make_launch(record, gather, arguments);
    see_dump(gather, "gather(float*, int const*)", arguments,
             BASE + 4 * (uint64_t)(int32_t)0xa5a5a5a5);
    explain(explain_access);
    assert_contains(hints, "the guard's own pattern");
    assert_contains(hints, "argument 2 (a stream-ordered buffer of 404 bytes): --guard=exact");
    assert_lacks(hints, "room for");
    snapshot.touchers[0].address = BASE + 4096;
    explain(explain_access);
    assert_lacks(hints, "exact");
}

TEST(memory_in_use_is_not_put_down_to_other_processes_where_the_host_shares_it)
{
    allocate(0, 1 << 20);
    make_buffer(record, MANAGED_BUFFER, BASE + FAR, 2 << 20);
    facts.code = CUDA_ERROR_OUT_OF_MEMORY;
    facts.has_memory = true;
    facts.total_bytes = 1 << 30;
    explain(rule_out_of_memory);
    assert_contains(causes, "in 1 buffer;");
    assert_contains(hints, "whether other processes have it");
    facts.memory_kind = SHARED_WITH_HOST;
    explain(rule_out_of_memory);
    assert_contains(causes, "in 2 buffers;");
    assert_contains(hints, "the host's programs and its file cache");
    assert_lacks(text, "other processes");
}

TEST(the_index_finds_what_reading_every_buffer_finds)
{
    enum { COUNT = 2000, SPAN = 1 << 16 };
    uint64_t seed = 3;
    for (int i = 0; i < COUNT; i++) {
        struct object *const buffer =
            allocate(next_random(&seed) % SPAN, 1 + next_random(&seed) % (i % 50 ? 64 : SPAN));
        record->launches.cursor += next_random(&seed) % 2;
        if (next_random(&seed) % 4)
            end_buffer(record, buffer);
    }
    const struct record_view plain = {.record = record};
    struct record_view indexed = plain;
    int found = 0;
    index_buffers(&indexed);
    for (int i = 0; i < COUNT; i++) {
        const struct buffer_filter filter = {
            {BASE + next_random(&seed) % SPAN, 1 + next_random(&seed) % 16},
            next_random(&seed) % COUNT,
            i % 2 ? next_random(&seed) % (COUNT / 2) : 0,
            i % 3 ? 0 : next_random(&seed) % COUNT,
            false};
        const struct object *const slow = find_buffer(&plain, filter);
        const struct object *const quick = find_buffer(&indexed, filter);
        assert_int_equal(slow ? slow->serial : 0, quick ? quick->serial : 0);
        found += slow != NULL;
    }
    close_view(&indexed);
    assert_between(found, COUNT / 4.0, COUNT - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_free_after_a_launch_that_is_lost_is_no_use_after_free, begin),
        cmocka_unit_test_setup(a_free_before_every_launch_that_is_lost_is_one, begin),
        cmocka_unit_test_setup(a_launch_that_the_record_has_dropped, begin),
        cmocka_unit_test_setup(a_node_that_was_changed_after_its_launch, begin),
        cmocka_unit_test_setup(an_address_that_several_buffers_have_had, begin),
        cmocka_unit_test_setup(the_page_clears_a_launch_whose_buffer_held_it, begin),
        cmocka_unit_test_setup(a_graphs_buffers_take_turns, begin),
        cmocka_unit_test_setup(a_pointer_to_the_end_of_its_array, begin),
        cmocka_unit_test_setup(a_pointer_just_before_its_array, begin),
        cmocka_unit_test_setup(a_pointer_just_past_its_array, begin),
        cmocka_unit_test_setup(a_running_kernel_that_two_streams_have_launched, begin),
        cmocka_unit_test_setup(a_freed_buffer_that_the_fault_lies_far_from, begin),
        cmocka_unit_test_setup(the_page_says_how_far_an_index_went, begin),
        cmocka_unit_test_setup(the_page_may_be_another_pointers, begin),
        cmocka_unit_test_setup(a_live_buffer_of_another_context_is_neither_overrun_nor_freed,
                               begin),
        cmocka_unit_test_setup(a_thread_in_a_buffer_that_came_after_the_launch_is_not_blamed,
                               begin),
        cmocka_unit_test_setup(a_null_argument_is_blamed_only_if_no_other_can_be_the_address,
                               begin),
        cmocka_unit_test_setup(a_small_number_is_no_pointer_into_a_page_near_null, begin),
        cmocka_unit_test_setup(suspects_fit_the_status, begin),
        cmocka_unit_test_setup(suspects_fit_the_page, begin),
        cmocka_unit_test_setup(a_dump_that_was_cut_short_narrows_the_suspects_to_its_kernel, begin),
        cmocka_unit_test_setup(a_kernel_that_only_reads_did_not_damage_the_slack, begin),
        cmocka_unit_test_setup(the_sanitizer_is_offered_only_for_one_suspect_with_no_line, begin),
        cmocka_unit_test_setup(the_sanitizer_is_offered_for_a_dump_with_no_address, begin),
        cmocka_unit_test_setup(the_cpu_overruns_a_guarded_pinned_buffer, begin),
        cmocka_unit_test_setup(an_index_that_was_read_from_the_slack, begin),
        cmocka_unit_test_setup(
            memory_in_use_is_not_put_down_to_other_processes_where_the_host_shares_it, begin),
        cmocka_unit_test_setup(the_index_finds_what_reading_every_buffer_finds, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
