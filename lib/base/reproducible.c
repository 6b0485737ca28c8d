#include "base/reproducible.h"

#include <math.h>

double sbf_log(double x)
{
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    if (fraction * fraction < 0.5) {
        fraction *= 2;
        exponent--;
    }
    /* ln(f) = 2 atanh(z), and |z| < 0.172, so the series is exact by its eleventh term. */
    double z = (fraction - 1) / (fraction + 1);
    double sum = 0;
    for (int odd = 21; odd >= 1; odd -= 2)
        sum = sum * (z * z) + 1.0 / odd;
    return 2 * z * sum + exponent * SBF_LN2;
}

double sbf_exp(double x)
{
    double doublings = floor(x / SBF_LN2 + 0.5);
    double rest = x - doublings * SBF_LN2;
    double sum = 1;
    for (int term = 13; term >= 1; term--)
        sum = 1 + sum * (rest / term);
    return ldexp(sum, (int)doublings);
}

double sbf_power(double base, uint32_t exponent)
{
    double result = 1;
    for (; exponent; exponent /= 2) {
        if (exponent % 2)
            result *= base;
        base *= base;
    }
    return result;
}
