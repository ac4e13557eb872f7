"""Takes an offset and slow drift out of a signal."""

from faultropy._core.sums cimport dot

import numpy as np


cdef void subtract_line(
    const double* x, double* out, double start, double stop, double first, double last
) noexcept nogil:
    """Subtract the line from `first` at place `start` to `last` at `stop`, between those places."""
    cdef Py_ssize_t begin = <Py_ssize_t>(start + 0.5)  # places are whole or halves
    cdef double slope = (last - first) / (stop - start) if stop > start else 0
    cdef int k
    first += slope * (begin - start)
    for k in range(<Py_ssize_t>stop + 1 - begin):
        out[begin + k] = x[begin + k] - (first + slope * k)


def subtract_drift(const double[:, ::1] rows, const float[::1] window, Py_ssize_t steps, double[:, ::1] out):
    """Fill `out` with the rows less their means under `window`, which moves from end to end in `steps`.

    Straight lines join the means, and those fitted under the first and last window reach the ends.
    """
    cdef Py_ssize_t length = rows.shape[1], span = window.shape[0], row, step, start = 0, k
    cdef double[:, ::1] weights = np.empty((2, span))
    cdef double* level = &weights[0, 0]
    cdef double* tilt = &weights[1, 0]
    cdef double middle = (span - 1) / 2.0, total = 0, moment = 0, place, before, mean, reach
    cdef const double* x
    with nogil:
        for k in range(span):
            level[k], tilt[k] = window[k], window[k] * (k - middle)
            total, moment = total + level[k], moment + tilt[k] * (k - middle)
        reach = middle / moment
        for row in range(rows.shape[0]):
            x, place = &rows[row, 0], 0
            before = dot(x, level, span) / total - reach * dot(x, tilt, span)
            for step in range(steps + 1):
                start = step * (length - span) // max(steps, 1)
                mean = dot(x + start, level, span) / total
                subtract_line(x, &out[row, 0], place, start + middle, before, mean)
                place, before = start + middle, mean
            mean = before + reach * dot(x + start, tilt, span)
            subtract_line(x, &out[row, 0], place, length - 1, before, mean)
