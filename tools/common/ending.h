/* How the program ends. However it does, a line is not left half written, what was delivered is
 * saved, and no lock file stays behind. */
#ifndef ENDING_H
#define ENDING_H

#include <stdbool.h>

/* SIGINT, SIGTERM and SIGHUP are the stop signals. They end the program at once, unless deferred.
 */
void ending_start(void);

/* Between these two a stop signal is only noted, for ending_check. Pairs may nest. */
void ending_defer(void);
void ending_resume(void);

/* Undoes every ending_defer, and gives how many there were. */
int ending_suspend_deferrals(void);

/* For `dedup -f`, which a script may stop on purpose. */
void ending_heed_ignored_signals(void);

/* The stop signal that was noted, or 0. */
int ending_signal(void);

/* Ends the program if one was. */
void ending_check(void);

/* While this is on, a blocked call returns ten times a second. */
void ending_interrupt_waits(bool on);

/* Adds a last task. They run in reverse order, and each only once, even if it fails. */
void ending_add_task(void (*task)(void));

/* Both run the tasks. The second then dies of the signal, so that the shell sees why. */
_Noreturn void end_with_status(int status);
_Noreturn void end_by_signal(int number);

#endif
