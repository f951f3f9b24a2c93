/* What the agent meets of CuPy 14's cupy.cuda.memory, over the fake driver. The pool is one buffer
 * of 64 MiB, and never reuses memory. A test compiles this as C, for each Python. -DOTHER_VERSION
 * renames an attribute. */
#include <Python.h>

#include <cuda.h>

#ifdef OTHER_VERSION
#define ADDRESS "address"
#else
#define ADDRESS "ptr"
#endif

enum { POOL_SIZE = 64 << 20 };

struct object {
    PyObject head;
    CUdeviceptr address;
    PyObject *memory; /* of a pointer */
};

static PyObject *get_address(PyObject *self, void *closure)
{
    return PyLong_FromUnsignedLongLong(((struct object *)self)->address);
}

static void destroy(PyObject *self)
{
    Py_XDECREF(((struct object *)self)->memory);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *get_memory(PyObject *self, void *closure)
{
    return Py_NewRef(((struct object *)self)->memory);
}

static PyObject *get_device(PyObject *self, void *closure)
{
    return PyLong_FromLong(0);
}

static PyObject *get_identity(PyObject *self, void *closure)
{
    return PyUnicode_FromString(getenv("FAKE_IDENTITY") ? getenv("FAKE_IDENTITY") : "Memory");
}

static PyGetSetDef attributes[] = {{ADDRESS, get_address},
                                   {"mem", get_memory},
                                   {"device_id", get_device},
                                   {"identity", get_identity},
                                   {0}};

/* The pool must get its own address back. */
static CUdeviceptr pool_start;
static void destroy_pooled(PyObject *self)
{
    if (((struct object *)self)->address - pool_start >= POOL_SIZE)
        abort();
    destroy(self);
}

#define TYPE(name, ...)                                                         \
    static PyTypeObject name = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = #name, \
                                .tp_basicsize = sizeof(struct object), __VA_ARGS__}
TYPE(BaseMemory, .tp_getset = attributes);
TYPE(PooledMemory, .tp_base = &BaseMemory, .tp_dealloc = destroy_pooled);
TYPE(MemoryPointer, .tp_getset = attributes, .tp_dealloc = destroy);

static PyObject *make(PyTypeObject *type, CUdeviceptr address, PyObject *memory)
{
    struct object *const made = PyObject_New(struct object, type);
    made->address = address;
    made->memory = memory;
    return &made->head;
}

static PyObject *allocate(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                          PyObject *keywords)
{
    static size_t used;
    const size_t size = PyLong_AsSize_t(arguments[0]);
    if (PyErr_Occurred())
        return NULL;
    if (size > POOL_SIZE - used ||
        (!pool_start && cuMemAlloc(&pool_start, POOL_SIZE) != CUDA_SUCCESS))
        return PyErr_NoMemory();
    const CUdeviceptr address = pool_start + used;
    used += (size + 511) / 512 * 512;
    return make(&MemoryPointer, address, make(&PooledMemory, address, NULL));
}

static PyMethodDef methods[] = {{"malloc", (PyCFunction)allocate, METH_FASTCALL | METH_KEYWORDS},
                                {0}};
TYPE(MemoryPool, .tp_methods = methods, .tp_new = PyType_GenericNew);

PyMODINIT_FUNC PyInit_memory(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "memory"};
    PyTypeObject *const types[] = {&BaseMemory, &PooledMemory, &MemoryPointer, &MemoryPool};
    PyObject *const module = PyModule_Create(&definition);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(types); i++)
        PyModule_AddType(module, types[i]);
    return module;
}

/* For a copy of the file, which stands for the modules that CuPy goes on to import. */
PyMODINIT_FUNC PyInit_memory_hook(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "memory_hook"};
    return PyModule_Create(&definition);
}
