/* scalebloom._core: the calls for keys, which must be quick, and the base of the Filter class. */
#include "batch.h"
#include "calls.h"

/* Tells whether the key is one of the commonest, which need no run. */
static inline bool is_usual(const struct handle *handle, PyObject *object, scalebloom_key *key,
                            uint64_t *number)
{
    int overflow = 0;
    Py_ssize_t size = 0;
    if (PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object)) {
        *key = (scalebloom_key){(PyASCIIObject *)object + 1, (size_t)PyUnicode_GET_LENGTH(object)};
    } else if (PyLong_CheckExact(object) && takes_words(handle->key_type) && !handle->folds) {
        *number = htole64((uint64_t)value_of(object, &overflow));
        *key = (scalebloom_key){number, sizeof *number};
    } else if (PyBytes_CheckExact(object)) {
        *key = (scalebloom_key){PyBytes_AS_STRING(object), (size_t)PyBytes_GET_SIZE(object)};
    } else if (PyUnicode_CheckExact(object)) {
        key->data = PyUnicode_AsUTF8AndSize(object, &size);
        key->size = (size_t)size;
        if (!key->data)
            PyErr_Clear();
        return key->data;
    } else {
        return false;
    }
    return !overflow;
}

static inline __attribute__((always_inline)) int act_on_one(PyObject *self, enum action action,
                                                            PyObject *object)
{
    struct handle *handle = (struct handle *)self;
    scalebloom *filter = handle_if_free(handle);
    scalebloom_key key;
    uint64_t number = 0;
    if (filter && is_usual(handle, object, &key, &number)) {
        int status = action == ASK   ? scalebloom_has(filter, key.data, key.size)
                     : action == ADD ? scalebloom_add(filter, key.data, key.size)
                                     : scalebloom_remove(filter, key.data, key.size);
        /* A call that fails changes nothing, so it is made again below to learn why. */
        if (status >= 0)
            return status;
    }
    bool answer = false;
    struct batch batch = {handle, action, handle->key_type, .answers = &answer};
    return batch_take_one(&batch, object) ? -1 : answer;
}

static int contains(PyObject *self, PyObject *key)
{
    return act_on_one(self, ASK, key);
}

static PyObject *answer(int status)
{
    return status < 0 ? NULL : Py_NewRef(status ? Py_True : Py_False);
}

static PyObject *add(PyObject *self, PyObject *key)
{
    return answer(act_on_one(self, ADD, key));
}

static PyObject *remove_one(PyObject *self, PyObject *key)
{
    return answer(act_on_one(self, REMOVE, key));
}

static Py_ssize_t length(PyObject *self)
{
    struct handle *own = (struct handle *)self;
    const scalebloom *filter = handle_if_free(own);
    uint64_t count = filter ? scalebloom_count(filter) : 0;
    if (!filter) {
        struct visit visit = {NULL, &own, 1, .is_long = false};
        if (VISIT(&visit, (count = scalebloom_count(own->filter), 0)))
            return -1;
    }
    return (Py_ssize_t)Py_MIN(count, (uint64_t)PY_SSIZE_T_MAX);
}

#define BATCH(name, action, wants_answers)                                                        \
    static PyObject *name(PyObject *self, PyObject *const *given, Py_ssize_t count,               \
                          PyObject *names)                                                        \
    {                                                                                             \
        if (count != 1 || (names && (PyTuple_GET_SIZE(names) != 1 ||                              \
                                     PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), \
                                                                      "times") != 0)))            \
            return PyErr_Format(PyExc_TypeError, #name "() takes the keys, and perhaps times=");  \
        return batch_run((struct handle *)self, action, given[0],                                 \
                         names && given[1] != Py_None ? given[1] : NULL, wants_answers);          \
    }

BATCH(update, ADD, false)
BATCH(add_many, ADD, true)
BATCH(contains_many, ASK, true)
BATCH(remove_many, REMOVE, true)

static PyObject *is_closed(PyObject *self, void *unused)
{
    (void)unused;
    return PyBool_FromLong(!((struct handle *)self)->filter);
}

#define DOC(signature, text) signature "\n--\n\n" text
/* clang-format off */
#define BATCH_ENTRY(name, text)                                               \
    {#name, (PyCFunction)(void (*)(void))(name), METH_FASTCALL | METH_KEYWORDS, \
     DOC(#name "($self, keys, /, *, times=None)", text)}
/* clang-format on */

static PyMethodDef key_methods[] = {
    {"add", add, METH_O, DOC("add($self, key, /)", "Add a key, and tell whether it is new.")},
    {"remove", remove_one, METH_O,
     DOC("remove($self, key, /)", "Take back one add of a key, and tell whether it was held.\n\n"
                                  "Removing a key that was never added may erase one that was.")},
    BATCH_ENTRY(update, "Add the keys of an iterable, an array or a frame.\n\n"
                        "`times` has each key's time, for a window with unix_time=False."),
    BATCH_ENTRY(add_many, "Add keys as update() does, and tell of each whether it is new."),
    BATCH_ENTRY(contains_many, "Tell of each key whether it is probably held."),
    BATCH_ENTRY(remove_many, "Remove keys, and tell of each whether it was held."),
    {NULL, NULL, 0, NULL},
};

/* CPython calls a method by a faster path if it belongs to the object's very class. */
static PyObject *give_key_methods(PyObject *module, PyObject *type)
{
    (void)module;
    for (PyMethodDef *method = key_methods; method->ml_name; method++) {
        PyObject *descriptor = PyDescr_NewMethod((PyTypeObject *)type, method);
        int status = descriptor ? PyObject_SetAttrString(type, method->ml_name, descriptor) : -1;
        Py_XDECREF(descriptor);
        if (status)
            return NULL;
    }
    return Py_NewRef(type);
}

static PyGetSetDef properties[] = {
    {"closed", is_closed, NULL, "Whether close() has been called.", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static int add_names(PyObject *module, const char *title, const char *(*name_of)(int))
{
    PyObject *names = PyList_New(0);
    for (int id = 1; names && name_of(id); id++) {
        PyObject *name = PyUnicode_FromString(name_of(id));
        if (!name || PyList_Append(names, name))
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    int status = PyModule_AddObjectRef(module, title, names);
    Py_XDECREF(names);
    return status;
}

/* Python keeps functions as void pointers, which ISO C does not allow. */
#define FUNCTION(name) __extension__(void *)(name)
#define ADD_FLAG(name) PyModule_AddIntConstant(module, #name, SCALEBLOOM_##name)

static int fill_module(PyObject *module)
{
    PyType_Slot slots[] = {{Py_tp_dealloc, FUNCTION(handle_dealloc)},
                           {Py_sq_contains, FUNCTION(contains)},
                           {Py_sq_length, FUNCTION(length)},
                           {Py_tp_methods, whole_methods},
                           {Py_tp_getset, properties},
                           {0, NULL}};
    PyType_Spec spec = {
        "scalebloom._core.Handle", sizeof(struct handle), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyObject *type = PyType_FromModuleAndSpec(module, &spec, NULL);
    int status = PyModule_AddObjectRef(module, "Handle", type);
    Py_XDECREF(type);
    return -(status || PyModule_AddFunctions(module, making_functions) ||
             PyModule_AddStringConstant(module, "VERSION", scalebloom_version()) ||
             add_names(module, "SCHEMES", scalebloom_scheme_name) ||
             add_names(module, "FORMATS", scalebloom_format_name) || ADD_FLAG(NO_VERIFY) ||
             ADD_FLAG(REMOVABLE) || ADD_FLAG(UNIX_TIME) || ADD_FLAG(NO_WAIT) ||
             ADD_FLAG(DISTINCT_KEYS) || ADD_FLAG(IGNORE_CASE) || ADD_FLAG(TRIM) ||
             ADD_FLAG(NO_RENEWAL) || ADD_FLAG(NO_OVERFILL) || ADD_FLAG(INTERRUPTIBLE));
}

static PyMethodDef functions[] = {
    {"give_key_methods", give_key_methods, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot steps[] = {
    {Py_mod_exec, FUNCTION(fill_module)},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "scalebloom._core",
                                 .m_methods = functions, .m_slots = steps};

PyMODINIT_FUNC PyInit__core(void); /* NOLINT: Python chooses the name */

PyMODINIT_FUNC PyInit__core(void) /* NOLINT */
{
    return PyModuleDef_Init(&definition);
}
