/* Taking turns at changing a filter file. A process holds at most one lock. */
#ifndef LOCK_H
#define LOCK_H

/* Waits for the file's turn, which lasts until the program ends. The file need not exist. */
void lock_acquire(const char *path);

/* Safe in a signal handler. */
void lock_release(void);

#endif
