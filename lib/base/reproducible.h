/* Arithmetic that gives the same last bit on every platform, as libm's does not. It uses only
 * operations that IEEE 754 rounds exactly. */
#ifndef SBF_REPRODUCIBLE_H
#define SBF_REPRODUCIBLE_H

#include <float.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || FLT_EVAL_METHOD < 0 || FLT_EVAL_METHOD == 2
#error "filters are portable only with strict double arithmetic: no -ffast-math, and no x87"
#endif

#define SBF_LN2 0.6931471805599453

double sbf_log(double x); /* for x above 0 */
double sbf_exp(double x); /* for x from -700 to 700 */
double sbf_power(double base, uint32_t exponent);

/* The chance that at least one of two independent tests passes. */
static inline double sbf_either_rate(double a, double b)
{
    return a + b * (1 - a);
}

#endif
