"""Counts the points in the whole cells of each box, for m of 1 or 2.

It takes in one slab of the first axis after another, and keeps running totals over the other axes.
"""

from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from faultropy._core.census cimport Lane, lane_for, sample_at, whole_slabs
from faultropy._core.ranks cimport Ranks, Sample, Window
from faultropy._core.threads cimport reserve, spend

cdef enum:
    BATCH = 16384

# A template's box and its own cell, on the middle axis (lines) and the last (columns).
cdef struct Cells:
    uint16_t first_line, last_line, first_column, last_column
    uint16_t line, column

cdef struct Grid:
    Py_ssize_t lines, columns  # the last column also counts the points that lack the last axis
    int32_t* points  # by line: how many lie before each column
    int32_t* totals  # the same, over all earlier lines
    Cells* cells  # by position on the first axis


cdef void find_cells(const Census* shared, Grid* grid, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Census census = shared[0]
    cdef Lane middles = lane_for(shared, 0, census.m - 1), ends = lane_for(shared, 0, census.m)
    cdef Py_ssize_t position, n = census.ranks.n
    cdef Window lines, columns
    cdef Sample middle, end
    cdef Cells* cells
    cdef bint exists
    for position in range(start, stop):
        middle, end = sample_at(middles, position)[0], sample_at(ends, position)[0]
        cells = grid.cells + position
        exists = middle.rank < n
        lines = whole_slabs(middle.near, census.slab_bits) if census.m == 2 else Window(first=0, last=exists)
        columns = whole_slabs(end.near, census.slab_bits)
        cells.first_line, cells.last_line = lines.first, lines.last
        cells.first_column, cells.last_column = columns.first, columns.last
        cells.line = middle.rank >> census.slab_bits if census.m == 2 else 0
        cells.column = (end.rank >> census.slab_bits) + 1 if end.rank < n else grid.columns - exists


cdef inline uint64_t in_cells(const Grid* grid, Cells box) noexcept nogil:
    cdef const int32_t* low = grid.totals + box.first_line * grid.columns
    cdef const int32_t* high = grid.totals + box.last_line * grid.columns
    cdef uint64_t to_last = high[box.last_column] - low[box.last_column]
    cdef uint64_t to_first = high[box.first_column] - low[box.first_column]
    return (to_last - to_first) << 32 | <uint64_t>(high[grid.columns - 1] - low[grid.columns - 1])


cdef Py_ssize_t read_totals(
    const Census* census, Team* team, Share* share, const Grid* grid, Py_ssize_t position, uint32_t slab,
    bint ends,
) noexcept nogil:
    """Add the totals so far to the boxes that end at `slab`, or take them from those that start there.

    Such boxes follow one another from `position`. Return the position after them.
    """
    cdef Ranks ranks = census.ranks[0]
    cdef uint64_t counts, short_matches = 0, long_matches = 0, sign = 1 if ends else <uint64_t>-1
    cdef Window crossed
    while position < ranks.n:
        crossed.first = <uint32_t>position + 1 if census.pairs_only else ranks.firsts[position]
        crossed.last = ranks.lasts[position]
        crossed = whole_slabs(crossed, census.slab_bits)
        if (crossed.last if ends else crossed.first) > slab:
            break
        counts = in_cells(grid, grid.cells[position])
        short_matches += <uint32_t>counts
        long_matches += counts >> 32
        if not census.pairs_only:
            share.by_box[position] += sign * counts
        position += 1
        if position % BATCH == 0 and spend(team, 5 * BATCH):
            break
    share.short_matches += sign * short_matches
    share.long_matches += sign * long_matches
    return position


cdef void take_in(Grid* grid, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t position, i, columns = grid.columns
    cdef int32_t column, first
    cdef int32_t* points
    cdef int32_t* totals
    for position in range(start, stop):
        points, first = grid.points + grid.cells[position].line * columns, grid.cells[position].column
        for column in range(<int32_t>columns):
            points[column] += column >= first
    for position in range(grid.lines):
        points, totals = grid.points + position * columns, grid.totals + position * columns
        for i in range(columns):
            totals[columns + i] = totals[i] + points[i]


cdef void sweep_grid(const Census* census, Team* team, Share* share) noexcept nogil:
    cdef Py_ssize_t n = census.ranks.n, start, slab, started = 0, ended = 0
    cdef Grid grid
    grid.lines, grid.columns = census.slabs if census.m == 2 else 1, (census.slabs + 17) & ~15
    cdef size_t size = (2 * grid.lines + 1) * grid.columns * 4
    grid.points = <int32_t*>reserve(team, &share.scratch, size + n * sizeof(Cells))
    if grid.points == NULL:
        return
    memset(grid.points, 0, size)
    grid.totals = grid.points + grid.lines * grid.columns
    grid.cells = <Cells*>(<char*>grid.points + size)
    for start from 0 <= start < n by BATCH:
        find_cells(census, &grid, start, min(start + BATCH, n))
        if spend(team, 10 * BATCH):
            return
    for slab in range(census.slabs + 1):
        started = read_totals(census, team, share, &grid, started, <uint32_t>slab, False)
        ended = read_totals(census, team, share, &grid, ended, <uint32_t>slab, True)
        take_in(&grid, slab << census.slab_bits, min((slab + 1) << census.slab_bits, n))
        if spend(team, 0.05 * grid.columns * (grid.lines + (1 << census.slab_bits))):
            return
