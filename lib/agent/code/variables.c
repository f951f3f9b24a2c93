#include "agent/code/variables.h"

#include "agent/accesses/buffers.h"
#include "agent/accesses/lock.h"
#include "agent/registry/contexts.h"
#include "cuda/driver.h"

#include <stdlib.h>

static struct buffer_name find_variable(CUfunction handle, bool is_of_library, const char *symbol,
                                        bool is_managed)
{
    const struct driver *const driver = driver_if_loaded();
    CUlibrary library = NULL;
    CUmodule module = NULL;
    CUdeviceptr start = 0;
    size_t size = 0;
    SCOPED_RELAXED_CAPTURE(driver);
    if (is_of_library && driver->kernel_library(&library, (CUkernel)handle) == CUDA_SUCCESS)
        (is_managed ? driver->library_managed : driver->library_variable)(&start, &size, library,
                                                                          symbol);
    else if (!is_of_library && driver->function_module(&module, handle) == CUDA_SUCCESS)
        driver->module_variable(&start, &size, module, symbol);
    return (struct buffer_name){start, size, .kind = BORROWED_BUFFER};
}

struct kernel_variables *find_variables(const struct kernel_code *code, CUfunction handle,
                                        bool is_of_library)
{
    struct kernel_variables *const variables =
        variable_of_code(code, 0) ? calloc(1, sizeof *variables) : NULL;
    if (!variables)
        return NULL;
    variables->context = current_context();
    variables->life = context_life(variables->context);
    for (size_t i = 0; variable_of_code(code, i); i++) {
        const bool is_managed = is_variable_managed(code, i);
        const struct buffer_name found =
            find_variable(handle, is_of_library, variable_of_code(code, i), is_managed);
        lock_accesses();
        struct tracked_buffer *const buffer =
            found.start ? track_buffer(found, variables->context) : NULL;
        if (buffer)
            variables->addresses[i] = found.start;
        if (buffer && is_managed)
            buffer->memory = MANAGED_BUFFER;
        unlock_accesses();
    }
    return variables;
}

const uint64_t *current_addresses(const struct kernel_variables *variables)
{
    const bool is_current = variables && variables->context == current_context() &&
                            variables->life == context_life(variables->context);
    return is_current ? variables->addresses : NULL;
}
