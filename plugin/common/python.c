/* Only functions of CPython's stable ABI, found in the process: no header or library is needed. */
#include "python.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static struct {
    int (*lock)(void);
    void (*unlock)(int state);
    void *(*frame)(void);
    int (*line)(void *frame);
    void *(*attribute)(void *object, const char *name);
    void *(*encode)(void *text);
    const char *(*bytes)(void *encoded);
    void (*release)(void *object);
    void (*clear_error)(void);
    bool found;
} python;

static void *find(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    python.found &= function != NULL;
    return function;
}

static void find_interpreter(void)
{
    python.found = true;
    python.lock = find("PyGILState_Ensure");
    python.unlock = find("PyGILState_Release");
    python.frame = find("PyEval_GetFrame");
    python.line = find("PyFrame_GetLineNumber");
    python.attribute = find("PyObject_GetAttrString");
    python.encode = find("PyUnicode_EncodeFSDefault");
    python.bytes = find("PyBytes_AsString");
    python.release = find("Py_DecRef");
    python.clear_error = find("PyErr_Clear");
    (void)dlerror();
}

static bool copy_attribute(void *object, const char *name, size_t size, char *copy)
{
    void *text = python.attribute(object, name);
    void *encoded = text != NULL ? python.encode(text) : NULL;
    if (encoded != NULL)
        snprintf(copy, size, "%s", python.bytes(encoded));
    python.release(encoded);
    python.release(text);
    return encoded != NULL;
}

bool oriel_python_locate(oriel_python_line_t *place)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_interpreter);
    if (!python.found)
        return false;
    int state = python.lock();
    void *frame = python.frame();
    void *code = frame != NULL ? python.attribute(frame, "f_code") : NULL;
    bool known = code != NULL &&
                 copy_attribute(code, "co_name", place->function_bytes, place->function) &&
                 copy_attribute(code, "co_filename", place->file_bytes, place->file);
    if (known)
        place->line = python.line(frame);
    else
        python.clear_error();
    python.release(code);
    python.unlock(state);
    return known && place->line > 0;
}
