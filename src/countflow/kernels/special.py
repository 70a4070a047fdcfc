"""Exponential, logarithm and the gamma family on Lanes. The C library's versions would not vectorise."""

import math

from countflow.kernels.jit import inlined
from countflow.kernels.lanes import (
    Lanes,
    floor,
    maximum,
    minimum,
    split_power_of_two,
    times_power_of_two,
    where,
)

# log 2 in two parts; the first has so few bits that its product with any exponent is exact.
_LOG_2_HIGH = 726817 / 2**20
_LOG_2_LOW = 4.7493250390316726e-07
_LOG2_E = 1 / math.log(2)
_LARGEST_EXPONENT = 700.0
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, 0, -1))  # exact to 2e-16 for |x| < log(2) / 2
_ATANH_SERIES = tuple(2 / k for k in range(19, 0, -2))  # the same for |x| < 0.172

# Stirling's series is exact to 1e-14 from 8 upwards, so arguments are moved up by 8.
GAMMA_SHIFT = 8.0
_BERNOULLI = {12: -691 / 2730, 10: 5 / 66, 8: -1 / 30, 6: 1 / 42, 4: -1 / 30, 2: 1 / 6}
_LOG_GAMMA_SERIES = tuple(b / (k * (k - 1)) for k, b in _BERNOULLI.items())
_DIGAMMA_SERIES = tuple(b / k for k, b in _BERNOULLI.items())
_TRIGAMMA_SERIES = tuple(_BERNOULLI.values())
_HALF_LOG_2_PI = math.log(2 * math.pi) / 2


@inlined
def polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """The highest power comes first, and their number is even. Paired terms halve the chain to wait for."""
    square, total = x * x, coefficients[0] * x + coefficients[1]
    for term in range(2, len(coefficients), 2):
        total = total * square + (coefficients[term] * x + coefficients[term + 1])
    return total


@inlined
def exp(x: Lanes) -> Lanes:
    """Never zero or infinite: the argument is clipped to +-700."""
    x = minimum(_LARGEST_EXPONENT, maximum(-_LARGEST_EXPONENT, x))
    power = floor(x * _LOG2_E + 0.5)
    rest = x - power * _LOG_2_HIGH - power * _LOG_2_LOW
    return times_power_of_two(1.0 + rest * polynomial(rest, _EXP_SERIES), power)


@inlined
def _log_of_parts(mantissa_minus_one: Lanes, power: Lanes) -> Lanes:
    ratio = mantissa_minus_one / (mantissa_minus_one + 2.0)
    return ratio * polynomial(ratio * ratio, _ATANH_SERIES) + power * (_LOG_2_HIGH + _LOG_2_LOW)


@inlined
def log(x: Lanes) -> Lanes:
    """For x >= 0. Zero gives -709, so that 0 * log(0) is 0."""
    mantissa, power = split_power_of_two(x)
    return _log_of_parts(mantissa - 1.0, power)


@inlined
def log1p(x: Lanes) -> Lanes:
    mantissa, power = split_power_of_two(1.0 + x)
    return _log_of_parts(where(power == 0.0, x, mantissa - 1.0), power)


@inlined
def log_gamma_remainder(x: Lanes) -> Lanes:
    """log Gamma(x) less its leading terms (z - 1/2) log z - z + log(2 pi) / 2, where z = x + GAMMA_SHIFT.

    Callers that subtract two log-gammas cancel the leading terms on paper, and so keep their precision.
    """
    inverse = 1.0 / (x + GAMMA_SHIFT)
    u = x * (x + 7.0)
    rising = u * (u + 6.0) * (u + 10.0) * (u + 12.0)  # x (x + 1) ... (x + 7), its factors paired
    return inverse * polynomial(inverse * inverse, _LOG_GAMMA_SERIES) - log(rising)


@inlined
def log_gamma(x: Lanes) -> Lanes:
    """For 0 < x < 1e38."""
    z = x + GAMMA_SHIFT
    return (z - 0.5) * log(z) - z + _HALF_LOG_2_PI + log_gamma_remainder(x)


@inlined
def polygammas(x: Lanes) -> tuple[Lanes, Lanes]:
    """digamma(x) - log(x + GAMMA_SHIFT), and trigamma(x)."""
    z = x + GAMMA_SHIFT
    u, du = x * (x + 7.0), 2.0 * x + 7.0
    rising = (((u + 28.0) * u + 252.0) * u + 720.0) * u
    both = 1.0 / (z * rising)  # one division serves two
    inverse, per_rising = both * rising, both * z
    first = (((4.0 * u + 84.0) * u + 504.0) * u + 720.0) * per_rising
    second = ((12.0 * u + 168.0) * u + 504.0) * per_rising
    square = inverse * inverse
    digamma = -0.5 * inverse - square * polynomial(square, _DIGAMMA_SERIES) - du * first
    trigamma = inverse + square * (0.5 + inverse * polynomial(square, _TRIGAMMA_SERIES))
    return digamma, trigamma + du * du * (first * first - second) - 2.0 * first
