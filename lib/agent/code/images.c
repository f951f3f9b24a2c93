#include "agent/code/images.h"

#include "agent/accesses/table.h"
#include "agent/code/fatbin.h"
#include "cuda/driver.h"
#include "os/lock.h"
#include "os/modules.h"
#include "os/whole_file.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The driver's compiler would take minutes over a large library. */
enum { MOST_BYTES_COMPILED = 1 << 22 };

struct image {
    struct table_key key;
    uint64_t serial;
    struct image_bytes bytes;
    void *own_bytes;
    const void *origin; /* an address in its module */
    atomic_bool has_tried_compiler;
    void *_Atomic compiled; /* from its PTX */
    size_t compiled_size;
};

/* A module or a function that belongs to a library. */
struct alias {
    struct table_key key;
    uint64_t library;
    uint64_t serial;
};

DEFINE_LOCK(images)
static struct table images, aliases;

static void drop_image(uint64_t handle)
{
    struct image *const image = find_in_table(&images, handle, 1);
    if (image) {
        free(image->own_bytes);
        free(image->compiled);
    }
    free_entry(&images, handle);
}

void forget_image(const void *handle)
{
    lock_images();
    drop_image((uintptr_t)handle);
    unlock_images();
}

static struct image read_image(const struct event *event)
{
    if (event->operation == OP_LOAD_FILE) {
        const struct whole_file file = read_whole_file(event->data);
        struct image image = {.own_bytes = file.text};
        if (file.text)
            image.bytes = measure_image(file.text);
        return image;
    }
    struct image image = {.bytes = measure_image(event->data)};
    image.bytes.is_static = image.bytes.is_static && *place_address(image.bytes.start).path;
    if (image.bytes.is_static)
        return image;
    image.own_bytes = malloc(image.bytes.size);
    image.bytes.start =
        image.own_bytes ? memcpy(image.own_bytes, image.bytes.start, image.bytes.size) : NULL;
    return image;
}

static void add_image(uint64_t handle, const struct driver_call *call)
{
    static uint64_t last_serial;
    const struct image read = read_image(&call->event);
    lock_images();
    drop_image(handle);
    free_entry(&aliases, handle);
    struct image *const image =
        read.bytes.start ? find_or_add_entry(&images, handle, sizeof *image) : NULL;
    if (image) {
        image->serial = ++last_serial;
        image->bytes = read.bytes;
        image->own_bytes = read.own_bytes;
        image->origin = read.own_bytes ? call->caller : read.bytes.start;
    }
    unlock_images();
    if (!image)
        free(read.own_bytes);
}

/* It belongs to that kernel's library, or with no kernel to the one that is given. */
static void add_alias(uint64_t handle, CUkernel kernel, CUlibrary library)
{
    if (kernel)
        driver_if_loaded()->kernel_library(&library, kernel);
    lock_images();
    drop_image(handle);
    const struct image *const image = find_in_table(&images, (uintptr_t)library, 1);
    struct alias *const alias = find_or_add_entry(&aliases, handle, sizeof *alias);
    if (alias) {
        alias->library = (uintptr_t)library;
        alias->serial = image ? image->serial : 0;
    }
    unlock_images();
}

void note_image(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const uint64_t handle = *(const uint64_t *)event->result;
    if (event->operation == OP_FIND_CODE)
        add_alias(handle, (CUkernel)event->kernel, event->data);
    else
        add_image(handle, call);
}

void note_captured_kernel(CUkernel kernel)
{
    CUfunction function = NULL;
    if (driver_if_loaded()->kernel_function(&function, kernel) == CUDA_SUCCESS && function)
        add_alias((uintptr_t)function, kernel, NULL);
}

static struct image *find_image(const void *handle)
{
    const struct alias *const alias = find_in_table(&aliases, (uintptr_t)handle, 1);
    struct image *const image =
        find_in_table(&images, alias ? alias->library : (uintptr_t)handle, 1);
    return image && (!alias || alias->serial == image->serial) ? image : NULL;
}

struct image *image_of_kernel(CUfunction handle, bool is_of_library)
{
    const struct driver *const driver = driver_if_loaded();
    CUlibrary library = NULL;
    CUmodule module = NULL;
    if (is_of_library)
        driver->kernel_library(&library, (CUkernel)handle);
    else
        driver->function_module(&module, handle);
    lock_images();
    struct image *image = find_image(is_of_library ? (void *)library : (void *)module);
    if (!image && !is_of_library)
        image = find_image(handle);
    unlock_images();
    return image;
}

uint64_t serial_of_image(const struct image *image)
{
    return image ? image->serial : 0;
}

const char *module_of_image(const struct image *image)
{
    return image ? place_address(image->origin).path : "";
}

static void compile_image(struct image *image)
{
    const struct driver *const driver = driver_if_loaded();
    const CUjitInputType type =
        image->bytes.form == FORM_PTX ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_FATBINARY;
    CUlinkState link = NULL;
    void *cubin = NULL;
    SCOPED_RELAXED_CAPTURE(driver);
    if (driver->link_create(0, NULL, NULL, &link) != CUDA_SUCCESS)
        return;
    if (!driver->link_add(link, type, (void *)image->bytes.start, image->bytes.size, "", 0, NULL,
                          NULL) &&
        !driver->link_complete(link, &cubin, &image->compiled_size)) {
        void *const copy = malloc(image->compiled_size);
        image->compiled = copy ? memcpy(copy, cubin, image->compiled_size) : NULL;
    }
    driver->link_destroy(link);
}

struct kernel_code *find_code_in_image(struct image *image, const char *symbol)
{
    const struct driver *const driver = driver_if_loaded();
    int device = 0;
    if (image->bytes.form == FORM_CUBIN)
        return read_kernel_code(image->bytes.start, image->bytes.size, symbol);
    driver->context_device(&device);
    struct kernel_code *const code =
        image->bytes.form == FORM_FATBIN
            ? find_code_in_fatbin(image->bytes, driver_device_sm(driver, device), symbol)
            : NULL;
    if (code)
        return code;
    if (image->bytes.size <= MOST_BYTES_COMPILED &&
        !atomic_exchange(&image->has_tried_compiler, true))
        compile_image(image);
    return image->compiled ? read_kernel_code(image->compiled, image->compiled_size, symbol) : NULL;
}
