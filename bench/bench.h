// What the benchmarks share.
#ifndef BENCH_H
#define BENCH_H

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

inline double now_ns()
{
    return std::chrono::duration<double, std::nano>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

inline double median(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

// A contender does its thing `count` times.
struct contender {
    const char *name;
    std::function<void(int count)> run;
};

#define REPEATING(...)                    \
    [&](int count) {                      \
        for (int i = 0; i < count; i++) { \
            __VA_ARGS__;                  \
        }                                 \
    }

// Takes turns, and compares each time with the first contender's of that round, so drift cancels.
inline void compare(
    const char *title, int rounds, int count, const std::vector<contender> &contenders,
    const std::function<void()> &between = [] {})
{
    std::vector<std::vector<double>> times(contenders.size());
    for (int round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < contenders.size(); turn++) {
            const size_t which = (turn + static_cast<size_t>(round)) % contenders.size();
            between();
            const double start = now_ns();
            contenders[which].run(count);
            times[which].push_back((now_ns() - start) / count);
        }
    }
    printf("%s\n", title);
    for (size_t i = 0; i < contenders.size(); i++) {
        std::vector<double> ratios = times[i];
        for (size_t round = 0; round < ratios.size(); round++)
            ratios[round] /= times[0][round];
        printf("  %-34s %10.1f ns  %.3fx\n", contenders[i].name, median(times[i]), median(ratios));
    }
}

#endif
