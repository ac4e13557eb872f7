"""A stable argsort for measured signals.

Values are scaled to short integer keys and radix-sorted, which leaves few out of order. Runs of one
key are then put right: short ones by insertion, long ones by scaling again to their own range.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t
from libc.string cimport memset

from faultropy._core.series cimport extremes
from faultropy._core.threads cimport halted, long_grain, release, reserve, spend, spread

cdef enum:
    SHORT_RUN = 24
    MOST_DIGIT_BITS = 10

cdef struct Pass:
    const double* x  # the unsorted series
    const double* values  # those of the run being keyed
    bint whole  # whether the run is the whole series, still in its first order
    double shrink, least, width, top_key
    const uint64_t* source
    uint64_t* target
    double* gathered
    uint32_t* counts  # a row of digits for each span
    int shift, bits
    Py_ssize_t grain


cdef inline uint64_t key_of(
    double value, double shrink, double least, double width, double top
) noexcept nogil:
    return <uint64_t><uint32_t><int32_t>((value * shrink - least) / width * top) << 32


cdef void key_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Pass job = (<Pass*>context)[0]
    cdef Py_ssize_t i
    if job.whole:
        for i in range(start, stop):
            job.target[i] = key_of(job.values[i], job.shrink, job.least, job.width, job.top_key) | i
    else:
        for i in range(start, stop):
            job.target[i] = (
                key_of(job.values[i], job.shrink, job.least, job.width, job.top_key) | <uint32_t>job.source[i]
            )


cdef void count_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Pass job = (<Pass*>context)[0]
    cdef uint32_t* counts = job.counts + (start // job.grain << job.bits)
    cdef uint64_t mask = (1 << job.bits) - 1
    cdef Py_ssize_t i
    memset(counts, 0, 4 << job.bits)
    for i in range(start, stop):
        counts[(job.source[i] >> job.shift) & mask] += 1


cdef void place_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Pass job = (<Pass*>context)[0]
    cdef uint32_t* places = job.counts + (start // job.grain << job.bits)
    cdef uint64_t item, digit, mask = (1 << job.bits) - 1
    cdef Py_ssize_t i
    for i in range(start, stop):
        item = job.source[i]
        digit = (item >> job.shift) & mask
        job.target[places[digit]] = item
        places[digit] += 1


cdef void gather_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Pass job = (<Pass*>context)[0]
    cdef Py_ssize_t i
    for i in range(start, stop):
        job.gathered[i] = job.x[<uint32_t>job.source[i]]


cdef inline void counts_to_places(uint32_t* counts, Py_ssize_t spans, int bits) noexcept nogil:
    cdef uint32_t count, total = 0
    cdef Py_ssize_t digit, span
    for digit in range(1 << bits):
        for span in range(spans):
            count = counts[(span << bits) + digit]
            counts[(span << bits) + digit] = total
            total += count


cdef bint sort_by_key(Team* team, Pass* job, uint64_t* items, uint64_t* spare, Py_ssize_t n) noexcept nogil:
    cdef int key_bits = 6, passes, turn
    cdef Py_ssize_t spans
    while n >> (key_bits - 6) and key_bits < 30:
        key_bits += 1
    passes = (key_bits + MOST_DIGIT_BITS - 1) // MOST_DIGIT_BITS
    job.bits = (key_bits + passes - 1) // passes
    job.top_key = (1 << (job.bits * passes)) - 1
    job.grain = long_grain(n)
    spans = (n - 1) // job.grain + 1
    job.source, job.target = items, spare if passes % 2 else items
    spread(team, key_span, job, n, job.grain, 4)
    for turn in range(passes):
        job.source, job.target = job.target, spare if job.target == items else items
        job.shift = 32 + turn * job.bits
        if spread(team, count_span, job, n, job.grain, 1):
            return True
        if spans == 1:
            counts_to_places(job.counts, 1, job.bits)
        else:
            counts_to_places(job.counts, spans, job.bits)
        spread(team, place_span, job, n, job.grain, 5)
    job.source = items
    return spread(team, gather_span, job, n, job.grain, 3)


cdef inline void insert_each(double* values, uint64_t* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double value
    cdef uint64_t item
    for i in range(1, n):
        value, item, j = values[i], items[i], i
        while j > 0 and values[j - 1] > value:
            values[j], items[j] = values[j - 1], items[j - 1]
            j -= 1
        values[j], items[j] = value, item


cdef bint sort_run(
    Team* team, const double* x, Sorted* result, uint32_t* counts, Py_ssize_t offset, Py_ssize_t n, bint whole
) noexcept nogil:
    cdef double* values = result.values + offset
    cdef uint64_t* items = result.items + offset
    cdef Py_ssize_t first, last = 1
    cdef uint64_t key
    cdef double most
    cdef Pass job
    job.x, job.values, job.whole, job.gathered, job.counts = x, x if whole else values, whole, values, counts
    if extremes(team, job.values, n, &job.least, &most):
        return True
    job.shrink = 0.25 if most - job.least > 1e308 else 1
    job.least *= job.shrink
    job.width = most * job.shrink - job.least if most * job.shrink > job.least else 1
    if sort_by_key(team, &job, items, result.spare + offset, n):
        return True
    while last < n:
        if values[last] >= values[last - 1]:
            last += 1
            continue
        first, key = last - 1, items[last] >> 32
        while first > 0 and items[first - 1] >> 32 == key:
            first -= 1
        while last < n and items[last] >> 32 == key:
            last += 1
        if last - first <= SHORT_RUN:
            insert_each(values + first, items + first, last - first)
        elif sort_run(team, x, result, counts, offset + first, last - first, False):
            return True
        else:
            items[last - 1] |= 0xFFFFFFFF00000000ULL  # its new key must not pass for the next run's
        if spend(team, 100):
            return True
    return halted(team)


cdef bint sort_stably(Team* team, const double* x, Py_ssize_t n, Sorted* result) noexcept nogil:
    """Sort n finite values into `result`, and say whether the call was halted."""
    cdef Py_ssize_t row = (n + 8) & ~7, spans = (n - 1) // 65536 + 1
    cdef uint32_t* counts = <uint32_t*>reserve(team, &result.count_memory, spans * 4 << MOST_DIGIT_BITS)
    result.values = <double*>reserve(team, &result.memory, 3 * row * 8)
    if halted(team):
        return True
    result.items = <uint64_t*>(result.values + row)
    result.spare = result.items + row
    result.values[n] = NAN
    return sort_run(team, x, result, counts, 0, n, True)


cdef void release_sorted(Sorted* result) noexcept nogil:
    release(&result.memory)
    release(&result.count_memory)
