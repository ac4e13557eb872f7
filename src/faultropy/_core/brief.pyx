"""Counts matching templates in a series so brief that comparing all samples is quicker than sorting them.

Each sample gets a word whose bits say which of 64 consecutive samples it matches. The words of a
template's samples, shifted into line, then have a bit in common for each template that matches it.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from faultropy._core.census cimport Share
from faultropy._core.floats cimport gap
from faultropy._core.threads cimport reserve, spend

cdef extern from "bits.h" nogil:
    uint64_t count_word(uint64_t word)

cdef enum:
    LANES = 32


cdef inline void compare(
    const double* x, const double* block, const double* end, double tolerance, uint64_t* words
) noexcept nogil:
    cdef uint64_t found[LANES]
    cdef uint64_t bit = 1
    cdef Py_ssize_t lane
    for lane in range(LANES):
        found[lane] = 0
    while block != end:
        for lane in range(LANES):
            found[lane] |= bit if gap(x[lane], block[0]) <= tolerance else 0
        block, bit = block + 1, bit << 1
    for lane in range(LANES):
        words[lane] = found[lane]


cdef bint count_briefly(Census* census, const double* x, Py_ssize_t n, double tolerance) noexcept nogil:
    """As `count_matches`, with each template's matches by time."""
    cdef double padded[BRIEF + LANES]
    cdef uint64_t words[BRIEF + LANES + BRIEF_REACH]
    cdef uint64_t matches[BRIEF]
    cdef Py_ssize_t delay = census.delay, reach = census.m * delay, templates = census.templates
    cdef Py_ssize_t block = 0, first, size, j, shift
    cdef uint64_t total = 0
    cdef Share* share = census.shares
    cdef uint64_t* counts = <uint64_t*>reserve(census.team, &share.counts, BRIEF * 8)
    if counts == NULL:
        return True
    memcpy(padded, x, n * 8)
    memset(padded + n, 0, LANES * 8)
    memset(counts, 0, n * 8)
    while block < templates:
        size = min(64 - reach, templates - block)
        first = block if census.pairs_only else 0
        for j from first <= j < n by LANES:
            compare(padded + j, x + block, x + min(block + 64, n), tolerance, words + j)
        memset(words + n, 0, delay * 8)
        for j in range(first, templates):
            matches[j] = words[j] & (<uint64_t>1 << (min(j - block, size) if census.pairs_only else size)) - 1
        for shift in range(1, census.m):
            for j in range(first, templates):
                matches[j] &= words[j + shift * delay] >> shift * delay
        for j in range(first, templates):
            counts[j] += count_word(matches[j]) | count_word(matches[j] & words[j + reach] >> reach) << 32
        block += size
    for j in range(templates):
        total += counts[j]
    share.short_matches += <uint32_t>total
    share.long_matches += total >> 32
    share.by_box = counts
    return spend(census.team, 0.1 * n * n)
