#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

long long wall_clock_us(void);
long long rough_wall_clock_us(void); /* some milliseconds behind, and four times as quick */
double monotonic_ms(void);
long long rough_monotonic_ms(void);

#endif
