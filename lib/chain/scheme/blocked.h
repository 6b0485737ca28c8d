/* The blocked scheme's solver, which the tests check on its own. */
#ifndef SBF_BLOCKED_H
#define SBF_BLOCKED_H

#include <stdint.h>

/* The mean visits a line at which keys of `lines` lines each give the rate `target`. */
double sbf_blocked_load(double target, uint32_t lines);

/* The chance that a probe passes a line of eight such lanes, which gets `load` visits on average.
 */
double sbf_blocked_line_rate(double load, int lane_bits);

#endif
