#include "input/fault.h"

#include <stdarg.h>
#include <stdio.h>

void fault_note(struct fault *fault, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    (void)vsnprintf(fault->message, sizeof fault->message, text, arguments);
    va_end(arguments);
}
