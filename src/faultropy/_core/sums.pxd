# Sums over pairs of samples in a fixed number of lanes, so that every CPU level gives the same bits.

from libc.math cimport fabs

from faultropy._core.floats cimport fill

cdef enum:
    SUM_LANES = 32

cdef enum Term:  # of a and b; pass a constant
    ABSOLUTE_DIFFERENCE, SQUARED_DIFFERENCE, PRODUCT


cdef inline double term_of(Term term, double a, double b, double centre) noexcept nogil:
    if term == PRODUCT:
        return (a - centre) * (b - centre)
    if term == SQUARED_DIFFERENCE:
        return (b - a - centre) * (b - a - centre)
    return fabs(b - a)


cdef inline double fold(double* lanes) noexcept nogil:
    cdef int lane
    for lane in range(8):
        lanes[lane] = (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24])
    return ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))


cdef inline double sum_pairs(
    Term term, const double* a, const double* b, Py_ssize_t n, double unit, double centre
) noexcept nogil:
    """Sum the terms of a[i] * unit and b[i] * unit. `centre` is taken from each factor of a product."""
    cdef double lanes[SUM_LANES]
    cdef Py_ssize_t _block, lane
    fill(lanes, SUM_LANES, 0)
    for _block in range(n // SUM_LANES):
        for lane in range(SUM_LANES):
            lanes[lane] += term_of(term, a[lane] * unit, b[lane] * unit, centre)
        a, b = a + SUM_LANES, b + SUM_LANES
    for lane in range(n % SUM_LANES):
        lanes[lane] += term_of(term, a[lane] * unit, b[lane] * unit, centre)
    return fold(lanes)


cdef inline double dot(const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    return sum_pairs(PRODUCT, a, b, n, 1, 0)
