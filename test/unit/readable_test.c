/* Text shortens names and stacks, and leads with the user's line. JSON keeps everything. */
#include "support/harness.h"

#include "report/record.h"
#include "util/short_name.h"

#define THRUST "/cuda/include/cccl/thrust/detail/reduce.inl"
#define LONG_ARGUMENTS "thrust::device_ptr<float>, std::plus<float>, unsigned long, ((1)>(2))"
#define LONG_TAG "[abi:cw51cXTLSUwv1sDUaKthqaNgoKmjgMVuW1AiA8rAEg2UjxRKtuAI0FEA2gSVRE8cSMKQdIgkgJq"

static struct roomy_report roomy;
static cucheck_report *const report = &roomy.report;
static char text[1 << 16];

static const char *shortened(const char *name)
{
    struct text out = text_in(text, sizeof text);
    add_short_name(&out, name);
    return text;
}

static const char *as(cucheck_format format)
{
    cucheck_format_report(report, format, text, sizeof text);
    return text;
}

static void begin(const char *file)
{
    report_begin(report, &roomy.room, CUCHECK_LIB_CUDA, 700,
                 &(cucheck_site){.file = file, .line = 5});
    report->origin = ORIGIN_KERNEL;
}

static void add(const char *function, const char *file, int line)
{
    report_add_frame(report, &(cucheck_frame){function, file, "", 0, line, 0});
}

TEST(names)
{
    static const char *const pairs[][2] = {
        {"void put<int>(int*, long)", "void put<int>(int*, long)"},
        {"void cub::CUB_300001_SM_900::reduce<" LONG_ARGUMENTS ">(float*, int)",
         "void cub::reduce<...>(float*, int)"},
        {"a<float>::b<" LONG_ARGUMENTS ">::operator<<(" LONG_ARGUMENTS ") const",
         "a<float>::b<...>::operator<<(...) const"},
        {"a<" LONG_ARGUMENTS ", &b::operator> >::{lambda(int)#1}::operator()(int)",
         "a<...>::{lambda(int)#1}::operator()(int)"},
        {"cuda::std::__4::cut<" LONG_ARGUMENTS ", pair<int [cut]", "cuda::std::cut<...>"},
        {"__main__::fill[abi:v1]" LONG_TAG "](int (&) [4])", "__main__::fill(int (&) [4])"},
        {"__main__::fill" LONG_TAG " [cut]", "__main__::fill [cut]"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(shortened(pairs[i][0]), pairs[i][1]);
}

TEST(no_name_grows_or_loses_its_start)
{
    static const char *const parts[] = {"<",     ">", "(", ")",     "::", "operator",
                                        "CUB_1", "a", " ", "[abi:", "]"};
    uint64_t seed = 13;
    for (int round = 0; round < 2000; round++) {
        char name[1024] = "f";
        struct text grown = {name, sizeof name, 1};
        for (uint32_t i = next_random(&seed) % 120; i > 0; i--)
            text_add(&grown, parts[next_random(&seed) % COUNT_OF(parts)]);
        assert_in_range(strlen(shortened(name)), 1, strlen(name));
        assert_int_equal(text[0], 'f');
    }
}

TEST(recursions_fold)
{
    begin("a.cu");
    for (int i = 0; i < 9; i++)
        add("down", "a.cu", i ? 7 : 5);
    for (int i = 0; i < 6; i++)
        add(i % 2 ? "odd" : "even", "a.cu", 9);
    assert_contains(
        as(CUCHECK_FORMAT_TEXT),
        "down (a.cu:5)\n           down (a.cu:7)\n           [that frame 7 more times]\n");
    assert_contains(text, "odd (a.cu:9)\n           [those 2 frames 2 more times]\n");
    assert_int_equal(occurrences(as(CUCHECK_FORMAT_JSON), "\"down\""), 9);
}

TEST(libraries_fold_but_for_the_function_that_was_called)
{
    begin("a.cu");
    for (int i = 0; i < 4; i++)
        add(i < 3 ? "inner" : "called", THRUST, i);
    add("mine", "/project/include/cuda/cuda_kernels.cuh", 5);
    add("mine", "/project/include/cuda/cuda_kernels.cuh", 6);
    assert_contains(as(CUCHECK_FORMAT_TEXT),
                    "stack:   [3 frames of libraries]\n           called (");
    assert_int_equal(occurrences(text, "mine ("), 2);
    assert_int_equal(occurrences(as(CUCHECK_FORMAT_JSON), "\"inner\""), 3);
}

TEST(a_librarys_kernel_leads_with_its_launch)
{
    struct stack stack;
    stack_capture(&stack, NULL);
    for (int is_own = 0; is_own < 2; is_own++) {
        begin(is_own ? "a.cu" : THRUST);
        report_set_text(report, CUCHECK_TEXT_SOURCE, "x = *it;");
        report_add_note(report, "launched", "k<<<1, 1>>>()", &stack);
        as(CUCHECK_FORMAT_TEXT);
        assert_int_equal(strstr(text, "x = *it;") != NULL, is_own);
        text[strcspn(text, " ")] = '\0';
        assert_contains(text, is_own ? "a.cu:5:" : ".c:");
        assert_contains(as(CUCHECK_FORMAT_JSON),
                        is_own ? "\"file\":\"a.cu\"" : "\"file\":\"" THRUST);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names),
        cmocka_unit_test(no_name_grows_or_loses_its_start),
        cmocka_unit_test(recursions_fold),
        cmocka_unit_test(libraries_fold_but_for_the_function_that_was_called),
        cmocka_unit_test(a_librarys_kernel_leads_with_its_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
