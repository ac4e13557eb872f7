"""Sorts a series and finds, for each sample, the window of ranks within the tolerance of it.

This is the only place where matching compares floating-point numbers. It tests the same rounded
difference that a direct comparison would, so the counts that follow are exact.
"""

from faultropy._core.sorting cimport origin, release_sorted, sort_stably
from faultropy._core.threads cimport release, reserve, spread

cdef struct Search:
    Ranks* ranks
    double tolerance


cdef inline Py_ssize_t finished_by(
    const double* values, Py_ssize_t n, double tolerance, Py_ssize_t step
) noexcept nogil:
    """How many windows the walk below has closed after `step` steps."""
    cdef Py_ssize_t middle, low = max(step - n, <Py_ssize_t>0), high = step // 2
    while low < high:
        middle = (low + high) // 2
        if values[step - middle - 1] - values[middle] <= tolerance:
            high = middle
        else:
            low = middle + 1
    return low


cdef inline Py_ssize_t advance(
    const double* values, double tolerance, uint32_t* firsts, Py_ssize_t to_lasts, Py_ssize_t step,
    Py_ssize_t low,
) noexcept nogil:
    """Either the upper end takes in one more sample, or the lower sample's window closes."""
    cdef Py_ssize_t high = step - low
    cdef Py_ssize_t closes = not values[high] - values[low] <= tolerance  # the NaN at the end closes all
    cdef Py_ssize_t swap = (high - low) & -closes
    firsts[high - swap + (to_lasts & -closes)] = <uint32_t>(low + swap)
    return low + closes


cdef void walk_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    """Walk two pointers up the sorted values, in four stretches at once, as each step awaits the last."""
    cdef Search* job = <Search*>context
    cdef const double* values = job.ranks.sorted.values
    cdef uint32_t* firsts = job.ranks.firsts
    cdef double tolerance = job.tolerance
    cdef Py_ssize_t step, n = job.ranks.n, to_lasts = job.ranks.lasts - firsts, part = (stop - start) // 4
    cdef Py_ssize_t a = finished_by(values, n, tolerance, start)
    cdef Py_ssize_t b = finished_by(values, n, tolerance, start + part)
    cdef Py_ssize_t c = finished_by(values, n, tolerance, start + 2 * part)
    cdef Py_ssize_t d = finished_by(values, n, tolerance, start + 3 * part)
    for step in range(start, start + part):
        a = advance(values, tolerance, firsts, to_lasts, step, a)
        b = advance(values, tolerance, firsts, to_lasts, step + part, b)
        c = advance(values, tolerance, firsts, to_lasts, step + 2 * part, c)
        d = advance(values, tolerance, firsts, to_lasts, step + 3 * part, d)
    for step in range(start + 4 * part, stop):
        d = advance(values, tolerance, firsts, to_lasts, step, d)


cdef void scatter_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Ranks ranks = (<Ranks*>context)[0]
    cdef Py_ssize_t position, time
    for position in range(start, stop):
        time = origin(ranks.sorted.items, position)
        ranks.samples[time].near = Window(first=ranks.firsts[position], last=ranks.lasts[position])
        ranks.samples[time].rank = <uint32_t>position


cdef bint find_ranks(
    Team* team, const double* x, Py_ssize_t n, double tolerance, Py_ssize_t padding, Ranks* ranks
) noexcept nogil:
    """Fill `ranks`, with `padding` empty windows past the end, and say whether the call was halted."""
    cdef Search job = Search(ranks=ranks, tolerance=tolerance)
    cdef Py_ssize_t sample, position
    ranks.n = n
    ranks.samples = <Sample*>reserve(team, &ranks.memory, (n + padding) * sizeof(Sample))
    if sort_stably(team, x, n, &ranks.sorted):
        return True
    ranks.firsts = <uint32_t*>ranks.sorted.spare
    ranks.lasts = ranks.firsts + n
    for sample in range(n, n + padding):
        ranks.samples[sample] = Sample(near=Window(first=0, last=0), rank=<uint32_t>n)
    spread(team, walk_span, &job, 2 * n, 65536, 1.5)
    if spread(team, scatter_span, ranks, n, 65536, 4):
        return True
    ranks.mean_width = 0
    for sample in range(16):
        position = (2 * sample + 1) * n // 32
        ranks.mean_width += (ranks.lasts[position] - ranks.firsts[position]) / 16.0
    return False


cdef void release_ranks(Ranks* ranks) noexcept nogil:
    release_sorted(&ranks.sorted)
    release(&ranks.memory)
