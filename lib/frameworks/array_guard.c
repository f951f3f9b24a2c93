#include "frameworks/array_guard.h"

const struct array_guard *array_guard;
_Thread_local bool is_allocating_movable_array;
