#include "intercept/copy_ends.h"

#include "cuda/driver.h"

static uint64_t saturating_sum(uint64_t left, uint64_t right)
{
    return left + right < left ? UINT64_MAX : left + right;
}

uint64_t extent_of_rows(uint64_t width, uint64_t pitch, uint64_t height)
{
    return width && height ? saturating_sum(saturating_product(pitch, height - 1), width) : 0;
}

/* One side of any of the driver's three structs. */
struct described_end {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x, y, z, pitch, rows_in_slice;
};

static struct copy_end end_of_side(struct described_end side, size_t width, size_t height,
                                   size_t depth)
{
    if (side.type == CU_MEMORYTYPE_ARRAY)
        return (struct copy_end){.memory = END_ARRAY};
    const bool is_host = side.type == CU_MEMORYTYPE_HOST;
    const uint64_t pitch = side.pitch ? side.pitch : width;
    const uint64_t slice =
        saturating_product(pitch, side.rows_in_slice ? side.rows_in_slice : height);
    const uint64_t base = is_host ? (uintptr_t)side.host : side.device;
    const uint64_t offset = side.z * slice + side.y * pitch + side.x;
    struct copy_end end = {is_host ? END_HOST : END_ANY, base + offset,
                           extent_of_rows(extent_of_rows(width, pitch, height), slice, depth),
                           offset};
    if (side.type == CU_MEMORYTYPE_DEVICE)
        end.memory = END_DEVICE;
    return end;
}

#define SIDE(copy, side, z, rows_in_slice)                                                      \
    ((struct described_end){(copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device, \
                            (copy)->side##XInBytes, (copy)->side##Y, z, (copy)->side##Pitch,    \
                            rows_in_slice})
#define END_2D(copy, side) \
    end_of_side(SIDE(copy, side, 0, 0), (copy)->WidthInBytes, (copy)->Height, 1)
#define END_3D(copy, side)                                                                     \
    end_of_side(SIDE(copy, side, (copy)->side##Z, (copy)->side##Height), (copy)->WidthInBytes, \
                (copy)->Height, (copy)->Depth)

CUDA_MEMCPY3D *copy_in_details(int details_kind, void *details)
{
    enum { OFFSET_IN_BODY = 16 }; /* behind the flags and the context */
    if (details_kind != PARAMETER_ANY_NODE)
        return details_kind == PARAMETER_COPY_3D ? details : NULL;
    char *const body = body_of_node(details, CU_GRAPH_NODE_TYPE_MEMCPY);
    return body ? (void *)(body + OFFSET_IN_BODY) : NULL;
}

CUDA_MEMSET_NODE_PARAMS *fill_in_details(int details_kind, void *details)
{
    if (details_kind != PARAMETER_ANY_NODE)
        return details_kind == PARAMETER_FILL_NODE ? details : NULL;
    return body_of_node(details, CU_GRAPH_NODE_TYPE_MEMSET);
}

void decode_copy_details(struct event *event)
{
    if (event->operation == OP_READ_NODE) /* its details are still to be written */
        return;
    const CUDA_MEMCPY3D *const slices = copy_in_details(event->details_kind, event->details);
    const CUDA_MEMSET_NODE_PARAMS *const fill =
        fill_in_details(event->details_kind, event->details);
    if (event->details_kind == ARGUMENT_ROWS) {
        const CUDA_MEMCPY2D *const copy = event->details;
        event->to = END_2D(copy, dst);
        event->from = END_2D(copy, src);
    } else if (event->details_kind == PARAMETER_COPY_3D_PEER) {
        const CUDA_MEMCPY3D_PEER *const copy = event->details;
        event->to = END_3D(copy, dst);
        event->from = END_3D(copy, src);
    } else if (slices) {
        event->to = END_3D(slices, dst);
        event->from = END_3D(slices, src);
    } else if (fill) {
        const uint64_t width = saturating_product(fill->width, fill->elementSize);
        event->to = (struct copy_end){END_DEVICE, fill->dst,
                                      extent_of_rows(width, fill->pitch, fill->height), 0};
    }
}

/* For a packed or planar format it is 1, which can only make a copy seem shorter. */
static size_t element_size_of(CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (driver_if_loaded()->array_shape(&shape, array) != CUDA_SUCCESS)
        return 1;
    switch (shape.Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return shape.NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return shape.NumChannels * sizeof(uint16_t);
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return shape.NumChannels * sizeof(uint32_t);
    default:
        return 1;
    }
}

/* It counts in bytes, unless its other end is an array. */
static struct copy_end end_of_batch_copy(const CUDA_MEMCPY3D_BATCH_OP *copy, enum copy_side side)
{
    const CUmemcpy3DOperand *const own = side == SOURCE ? &copy->src : &copy->dst;
    const CUmemcpy3DOperand *const other = side == SOURCE ? &copy->dst : &copy->src;
    if (own->type != CU_MEMCPY_OPERAND_TYPE_POINTER)
        return (struct copy_end){.memory = END_ARRAY};
    const size_t element =
        other->type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? element_size_of(other->op.array.array) : 1;
    const struct described_end described = {.type = CU_MEMORYTYPE_UNIFIED,
                                            .device = own->op.ptr.ptr,
                                            .pitch =
                                                saturating_product(own->op.ptr.rowLength, element),
                                            .rows_in_slice = own->op.ptr.layerHeight};
    return end_of_side(described, saturating_product(copy->extent.width, element),
                       copy->extent.height, copy->extent.depth);
}

static bool has_batch_copies(const struct event *event)
{
    return event->details && (event->details_kind == PARAMETER_BATCH_COPY ||
                              event->details_kind == PARAMETER_BATCH_COPIES);
}

static bool has_copy_arrays(const struct event *event)
{
    return event->destinations && event->sources && event->sizes;
}

size_t count_copies(const struct event *event)
{
    const bool has_count =
        has_copy_arrays(event) || (event->details && event->details_kind == PARAMETER_BATCH_COPIES);
    return has_count ? event->count : 1;
}

struct copy_end end_of_copy(const struct event *event, size_t index, enum copy_side side)
{
    if (has_batch_copies(event))
        return end_of_batch_copy((const CUDA_MEMCPY3D_BATCH_OP *)event->details + index, side);
    if (has_copy_arrays(event))
        return (struct copy_end){END_ANY,
                                 (side == SOURCE ? event->sources : event->destinations)[index],
                                 event->sizes[index], 0};
    return side == SOURCE ? event->from : event->to;
}

static struct rows make_rows(uint64_t address, uint64_t width, uint64_t pitch, uint64_t height)
{
    if (height > 1 && pitch > width)
        return (struct rows){address, width, pitch, height};
    const uint64_t size = saturating_product(width, height);
    return (struct rows){address, size, size, 1};
}

#define ROWS_OF(copy, side, height) \
    make_rows(end.address, (copy)->WidthInBytes, (copy)->side##Pitch, height)
#define SLICES_OF(copy, side) \
    ROWS_OF(copy, side, (copy)->Height *((copy)->side##Height > (copy)->Height ? 1 : (copy)->Depth))

struct rows rows_of_copy(const struct event *event, size_t index, enum copy_side side)
{
    const struct copy_end end = end_of_copy(event, index, side);
    const CUDA_MEMCPY3D *const slices = copy_in_details(event->details_kind, event->details);
    const CUDA_MEMSET_NODE_PARAMS *const fill =
        fill_in_details(event->details_kind, event->details);
    if (!end.extent || !end.address || has_batch_copies(event))
        return (struct rows){0};
    if (event->details_kind == ARGUMENT_ROWS) {
        const CUDA_MEMCPY2D *const copy = event->details;
        return side == SOURCE ? ROWS_OF(copy, src, copy->Height) : ROWS_OF(copy, dst, copy->Height);
    }
    if (event->details_kind == PARAMETER_COPY_3D_PEER) {
        const CUDA_MEMCPY3D_PEER *const copy = event->details;
        return side == SOURCE ? SLICES_OF(copy, src) : SLICES_OF(copy, dst);
    }
    if (slices)
        return side == SOURCE ? SLICES_OF(slices, src) : SLICES_OF(slices, dst);
    if (fill)
        return make_rows(end.address, fill->width * fill->elementSize, fill->pitch, fill->height);
    return event->height ? make_rows(end.address, event->width, event->pitch, event->height)
                         : make_rows(end.address, end.extent, 0, 1);
}
