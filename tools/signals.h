/* What signals do: end the program without litter, or wait for `dedup -f` to save first. */
#ifndef SIGNALS_H
#define SIGNALS_H

/* SIGINT, SIGTERM and SIGHUP release the lock and end the program, as they otherwise would. */
void signals_start(void);

/* From now on they are only noted, and a blocked read or write returns a few times a second, so
 * that the caller can look at signals_pending and at the clock. */
void signals_defer(void);

/* The signal that was noted, or 0. */
int signals_pending(void);

/* Keeps the three out for the length of a save, which would otherwise leave its temporary file. */
void signals_hold(void);
void signals_resume(void);

/* Ends the program as the signal does, so that the shell sees why. */
_Noreturn void signals_exit(int number);

#endif
