"""Counts matching templates as points in boxes of ranks.

A template is a point whose coordinates are its samples' ranks, and its matches lie in a box. The
points are cut into slabs along the first axis, and each box is tested against the slabs that it meets.

Up to m = 2, wide boxes are not tested against the slabs that they wholly cross. That part of them is
left to the slabs of the next axis, and what remains at the end is whole cells of a grid, read from
running totals. The work is then O(N**1.5) with a tiny constant, whatever the signal.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from faultropy._core.census cimport Lane, Share, lane_for, row_around, sample_at
from faultropy._core.grid cimport sweep_grid
from faultropy._core.ranks cimport Ranks, Sample
from faultropy._core.slabs cimport test_slab
from faultropy._core.sorting cimport origin
from faultropy._core.threads cimport Team, halted, member, reserve, spread

cdef enum:
    WIDE_BOX = 8192  # in ranks; from here on the grid is quicker
    SLAB_BITS = 13
    MOST_SLAB_BITS = 15


cdef void gather_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    """A grid reads each template a dozen times. Fetching its samples once leaves one cache miss of those."""
    cdef Census census = (<Census*>context)[0]
    cdef Ranks ranks = census.ranks[0]
    cdef Py_ssize_t position, offset, first
    cdef size_t time
    cdef Sample* row
    for first in range(start, stop, 512):  # few enough that their neighbours in time stay in the cache
        for offset in range(-census.m, census.m + 1):
            row = row_around(&census, offset)
            for position in range(first, min(first + 512, stop) if offset or census.m == 1 else first):
                time = origin(ranks.sorted.items, position) + offset * census.delay
                row[position] = ranks.samples[min(time, <size_t>ranks.n)]


cdef void clear_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef const Census* census = <Census*>context
    cdef int share
    for share in range(census.team.workers):
        memset(census.shares[share].by_box + start, 0, (stop - start) * 8)


cdef void merge_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef const Census* census = <Census*>context
    cdef uint64_t* total = census.shares[0].by_box
    cdef const uint64_t* part
    cdef Py_ssize_t share, i
    for share in range(1, census.team.workers):
        part = census.shares[share].by_box
        for i in range(start, stop):
            total[i] += part[i]


cdef void fold_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    """Add what the other axes found for each template to its count on the first."""
    cdef const Census* census = <Census*>context
    cdef uint64_t* total = census.shares[0].by_box
    cdef Py_ssize_t axis, position, n = census.ranks.n
    cdef uint64_t kept
    cdef size_t rank
    cdef Lane lane
    for axis in range(1, census.m + 1):
        lane, kept = lane_for(census, 0, axis), ~(<uint64_t>0) << (32 if axis == census.m else 0)
        for position in range(start, stop):
            rank = sample_at(lane, position).rank
            total[position] += total[axis * n + rank] & kept if rank < <size_t>n else 0


cdef void count_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef const Census* census = <Census*>context
    cdef Team team = member(census.team, slot)
    cdef Py_ssize_t part
    for part in range(start - census.gridded, stop - census.gridded):
        if halted(&team):
            return
        if part < 0:
            sweep_grid(census, &team, &census.shares[slot])
        else:
            test_slab(census, &team, &census.shares[slot], part // census.slabs, part % census.slabs)


cdef bint count_matches(Census* census) noexcept nogil:
    """Add pairs to the shares' totals, or leave each template's matches in the first share's `by_box`.

    Say whether the call was halted.
    """
    cdef Py_ssize_t n = census.ranks.n, slab, axes, slot
    cdef Team* team = census.team
    cdef Share* share
    cdef double slab_ns, reach = census.ranks.mean_width * (0.5 if census.pairs_only else 1)
    census.gridded = census.m <= 2 and census.ranks.mean_width > WIDE_BOX
    census.slab_bits = 10 if census.gridded else SLAB_BITS
    # Slabs of about 4 sqrt(N) balance the tests within them against the work for each.
    while census.slab_bits < MOST_SLAB_BITS and <Py_ssize_t>1 << 2 * census.slab_bits < 8 * n:
        census.slab_bits += 1
    slab = min(<Py_ssize_t>1 << census.slab_bits, n)
    census.slabs = ((n - 1) >> census.slab_bits) + 1
    axes = census.m + 1 if census.gridded else 1
    if census.gridded:
        reach = slab
        census.around = <Sample*>reserve(team, census.around_memory, (census.m + 2) * n * sizeof(Sample))
        spread(team, gather_span, census, n, 32768, 20)
    if not census.pairs_only:
        for slot in range(team.workers):
            share = census.shares + slot
            share.by_box = <uint64_t*>reserve(team, &share.counts, axes * n * 8)
        spread(team, clear_span, census, axes * n, 65536, 1)
    slab_ns = slab * census.m * (5 + reach / 500)
    spread(team, count_span, census, census.gridded + axes * census.slabs, 1, slab_ns)
    if not census.pairs_only:
        spread(team, merge_span, census, axes * n, 65536, team.workers - 1)
        spread(team, fold_span, census, n if census.gridded else 0, 65536, 20)
    return halted(team)
