/* scalebloom._core: the calls for keys, which must be quick, and the base of the Filter class. */
#include "batch.h"
#include "calls.h"
#include "key.h"

struct question {
    enum action action;
    scalebloom_key key;
};

static int act(scalebloom *const *filters, size_t count, void *context, scalebloom_error *error)
{
    (void)count;
    const struct question *question = context;
    scalebloom_key key = question->key;
    int status = question->action == ASK   ? scalebloom_has(*filters, key.data, key.size)
                 : question->action == ADD ? scalebloom_add(*filters, key.data, key.size)
                                           : scalebloom_remove(*filters, key.data, key.size);
    return explain_refusal(*filters, status, error);
}

static inline int act_on_one(PyObject *self, enum action action, PyObject *object)
{
    struct handle *handle = (struct handle *)self;
    struct key key;
    if (!key_of(object, &key))
        return -1;
    struct question question = {action, key.bytes};
    /* A call that fails changes nothing, so it is made again to learn why. */
    int status = handle_is_free(handle) ? act(&handle->filter, 1, &question, NULL) : -1;
    if (status < 0)
        status = handle_run(&handle, 1, (struct job){act, &question, action != ASK, false, NULL});
    Py_XDECREF(key.copy);
    return status;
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

static PyObject *update(PyObject *self, PyObject *keys)
{
    return batch_run((struct handle *)self, ADD, keys, false);
}

static PyObject *add_many(PyObject *self, PyObject *keys)
{
    return batch_run((struct handle *)self, ADD, keys, true);
}

static PyObject *contains_many(PyObject *self, PyObject *keys)
{
    return batch_run((struct handle *)self, ASK, keys, true);
}

static PyObject *remove_many(PyObject *self, PyObject *keys)
{
    return batch_run((struct handle *)self, REMOVE, keys, true);
}

static PyObject *close_filter(PyObject *self, PyObject *unused)
{
    (void)unused;
    return handle_close((struct handle *)self) ? NULL : Py_NewRef(Py_None);
}

static PyObject *is_closed(PyObject *self, void *unused)
{
    (void)unused;
    return PyBool_FromLong(!((struct handle *)self)->is_open);
}

#define DOC(signature, text) signature "\n--\n\n" text

static PyMethodDef methods[] = {
    {"add", add, METH_O, DOC("add($self, key, /)", "Add a key, and tell whether it is new.")},
    {"remove", remove_one, METH_O,
     DOC("remove($self, key, /)", "Take back one add of a key, and tell whether it was held.\n\n"
                                  "Removing a key that was never added may erase one that was.")},
    {"update", update, METH_O,
     DOC("update($self, keys, /)",
         "Add the keys of an iterable, a NumPy array or an Arrow array.")},
    {"add_many", add_many, METH_O,
     DOC("add_many($self, keys, /)",
         "Add keys as update() does, and tell of each whether it is new.")},
    {"contains_many", contains_many, METH_O,
     DOC("contains_many($self, keys, /)", "Tell of each key whether it is probably held.")},
    {"remove_many", remove_many, METH_O,
     DOC("remove_many($self, keys, /)", "Remove keys, and tell of each whether it was held.")},
    {"close", close_filter, METH_NOARGS,
     DOC("close($self, /)", "Sync the filter if it came from open(), and free its memory.")},
    {"_make", call_make, METH_VARARGS | METH_CLASS, NULL},
    {"_combine", call_combine, METH_VARARGS | METH_CLASS, NULL},
    {"_change", call_change, METH_VARARGS, NULL},
    {"_store", call_store, METH_VARARGS, NULL},
    {"_gather", call_figures, METH_O, NULL},
    {"_equals", call_equals, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyGetSetDef properties[] = {
    {"closed", is_closed, NULL, "Whether close() has been called.", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

/* Python keeps functions as void pointers, which ISO C does not allow. */
#define FUNCTION(name) __extension__(void *)(name)

static int add_type(PyObject *module)
{
    PyType_Slot slots[] = {{Py_tp_dealloc, FUNCTION(handle_dealloc)},
                           {Py_sq_contains, FUNCTION(contains)},
                           {Py_tp_methods, methods},
                           {Py_tp_getset, properties},
                           {0, NULL}};
    PyType_Spec spec = {
        "scalebloom._core.Handle", sizeof(struct handle), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyObject *type = PyType_FromModuleAndSpec(module, &spec, NULL);
    int status = type ? PyModule_AddObjectRef(module, "Handle", type) : -1;
    Py_XDECREF(type);
    return status || PyModule_AddIntMacro(module, SCALEBLOOM_NO_VERIFY) ||
                   PyModule_AddIntMacro(module, SCALEBLOOM_REMOVABLE) ||
                   PyModule_AddIntMacro(module, SCALEBLOOM_UNIX_TIME) ||
                   PyModule_AddIntMacro(module, SCALEBLOOM_NO_WAIT) ||
                   PyModule_AddIntMacro(module, SCALEBLOOM_DISTINCT_KEYS)
               ? -1
               : 0;
}

static PyMethodDef functions[] = {
    {"estimate", call_estimate, METH_VARARGS, NULL},
    {"names", call_names, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot steps[] = {{Py_mod_exec, FUNCTION(add_type)}, {0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "scalebloom._core",
                                 .m_methods = functions, .m_slots = steps};

PyMODINIT_FUNC PyInit__core(void); /* NOLINT: Python chooses the name */

PyMODINIT_FUNC PyInit__core(void) /* NOLINT */
{
    return PyModuleDef_Init(&definition);
}
