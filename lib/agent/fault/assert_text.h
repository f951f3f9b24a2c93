/* The driver prints a failed assert in pieces, and keeps no copy. */
#ifndef AGENT_FAULT_ASSERT_TEXT_H
#define AGENT_FAULT_ASSERT_TEXT_H

#include "protocol/notice.h"

#include <stdarg.h>

/* For all that the driver prints on stderr. True for the piece that has an assert's condition. */
__attribute__((format(printf, 1, 0))) bool hear_assert_piece(const char *format, va_list arguments);

/* The first since the last was forgotten; all empty if there is none. */
struct assertion heard_assertion(void);
void forget_assertion(void);

#endif
