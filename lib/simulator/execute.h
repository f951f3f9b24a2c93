/* Each of these carries out one kind of op, whose guard is known to be true. */
#ifndef SIMULATOR_EXECUTE_H
#define SIMULATOR_EXECUTE_H

#include "simulator/thread.h"

typedef void executor(struct thread *thread, const struct op *op);

/* integer.c */
executor execute_move, execute_select, execute_add, execute_add_64, execute_multiply,
    execute_multiply_wide, execute_shift_add, execute_absolute, execute_extreme, execute_compare;

/* bitwise.c */
executor execute_logic, execute_shift, execute_permute, execute_extend, execute_mask,
    execute_find_bit, execute_count_bits, execute_reverse_bits, execute_predicate_logic,
    execute_pack_predicates, execute_unpack_predicates;

/* floating.c */
executor execute_float_arithmetic, execute_float_compare, execute_float_extreme,
    execute_float_function, execute_float_to_float, execute_float_to_integer,
    execute_integer_to_float, execute_float_pack;

/* warp.c */
executor execute_special, execute_vote, execute_elect;

/* The lane that a shuffle reads, or -1 if that is unknown. `is_in_range` is its predicate. */
int32_t shuffle_source(const struct thread *thread, const struct op *op, bool *is_in_range);

/* memory.c */
executor execute_load_constant, execute_load, execute_store, execute_atomic, execute_test_space;

/* bulk_copy.c */
executor execute_tensor_copy, execute_bulk_copy;

/* For a load, a store or an atomic whose guard is unknown. */
void doubt_access(struct thread *thread, const struct op *op, struct cell guard);

#endif
