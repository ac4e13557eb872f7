"""Counts matching templates as points in boxes of ranks.

A template is a point whose coordinates are its samples' ranks, and its matches lie in a box. The
points are cut into slabs along one axis. Within a slab, those below any rank on another axis are a
stored row of bits, so one box is tested against 512 points with a few instructions.

Up to m = 2, wide boxes are not tested against the slabs that they wholly cross. That part of them is
left to the next axis, and what remains at the end is whole cells of a grid, read from running
totals. The work is then O(N**1.5) with a tiny constant, whatever the signal.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from faultropy._core.ranks cimport Window
from faultropy._core.sorting cimport origin
from faultropy._core.threads cimport halted, member, reserve, spend, spread

cdef extern from "bits.h" nogil:
    ctypedef struct Bits:
        pass
    Bits load_bits(const uint64_t* words)
    void store_bits(uint64_t* words, Bits row)
    Bits both(Bits a, Bits b)
    Bits differing(Bits a, Bits b)
    uint32_t count_word(uint32_t word)
    uint64_t count_rows(Bits low, Bits high)  # the two counts in the halves of one word

cdef enum:
    BLOCK = 512
    MOST_AXES = 101
    BATCH = 4096

# Eight full words, a part of one, and eight empty ones: any run of low bits is a slice of a row.
cdef uint64_t LOW_BITS[64][17]


cdef void fill_low_bits() noexcept:
    cdef int bit, word
    for bit in range(64):
        for word in range(8):
            LOW_BITS[bit][word] = ~(<uint64_t>0)
        LOW_BITS[bit][8] = (<uint64_t>1 << bit) - 1


fill_low_bits()

# Which of 32 ranks belong to the slab's points, and how many lower ranks do.
cdef struct Marks:
    uint32_t present
    uint32_t before

# A slab's points in the order of one other axis.
cdef struct Table:
    Marks* marks
    uint64_t* rows  # row k has the bits of the k lowest points
    const Window* near  # by template

cdef struct Slab:
    Py_ssize_t axis, start, stop
    uint64_t* members  # the bits of the positions that hold a template
    Table tables[MOST_AXES]


cdef inline Bits low_bits(Py_ssize_t count) noexcept nogil:
    return load_bits(&LOW_BITS[count & 63][8 - (count >> 6)])


cdef inline Py_ssize_t points_below(const Marks* marks, uint32_t rank) noexcept nogil:
    cdef Marks found = marks[rank >> 5]
    return found.before + count_word(found.present & ((<uint32_t>1 << (rank & 31)) - 1))


cdef inline Window whole_slabs(Window window, Py_ssize_t slab) noexcept nogil:
    """The slabs, by number, that `window` wholly covers. Where there is none, first == last."""
    cdef uint32_t first = (window.first + <uint32_t>slab - 1) // <uint32_t>slab
    cdef uint32_t last = window.last // <uint32_t>slab
    return Window(first=min(first, last), last=last)


cdef inline Window window_at(const Census* census, Py_ssize_t axis, Py_ssize_t position) noexcept nogil:
    cdef bint above_only = census.pairs_only and axis == 0
    return Window(
        first=<uint32_t>position + 1 if above_only else census.ranks.firsts[position],
        last=census.ranks.lasts[position],
    )


cdef inline void credit(Share* share, Py_ssize_t template, uint64_t counts) noexcept nogil:
    if share.by_template != NULL:
        share.by_template[template] += counts


cdef void fill_table(const Census* census, const Slab* slab, Py_ssize_t axis, Table* table) noexcept nogil:
    cdef const uint32_t* rank = census.ranks.rank + axis * census.delay
    cdef const uint64_t* items = census.ranks.sorted.items + slab.start
    cdef size_t template, templates = census.long_templates if axis == census.m else census.short_templates
    cdef Py_ssize_t i, block, size = slab.stop - slab.start, words = 8 * census.blocks
    cdef Py_ssize_t lag = slab.axis * census.delay, groups = census.ranks.n // 32 + 1
    cdef Marks* marks = table.marks
    cdef uint64_t* rows = table.rows
    cdef uint32_t total = 0
    cdef Bits row
    memset(marks, 0, groups * sizeof(Marks))
    for i in range(size):
        template = origin(items, i) - lag
        if template < templates:
            marks[rank[template] >> 5].present |= <uint32_t>1 << (rank[template] & 31)
    for i in range(groups):
        marks[i].before = total
        total += count_word(marks[i].present)
    memset(rows, 0, (total + 1) * words * 8)
    for i in range(size):
        template = origin(items, i) - lag
        if template < templates:
            rows[(points_below(marks, rank[template]) + 1) * words + (i >> 6)] = <uint64_t>1 << (i & 63)
    for block in range(0, words, 8):
        row = low_bits(0)
        for i in range(1, total + 1):
            row = differing(row, load_bits(rows + i * words + block))
            store_bits(rows + i * words + block, row)


cdef bint fill_slab(const Census* census, Share* share, Slab* slab) noexcept nogil:
    cdef Py_ssize_t i, axis, words = 8 * census.blocks, lag = slab.axis * census.delay
    cdef Py_ssize_t row_words = (slab.stop - slab.start + 1) * words, mark_words = census.ranks.n // 256 * 8 + 8
    cdef Table* table = slab.tables
    cdef size_t template
    slab.members = <uint64_t*>reserve(
        census.team, &share.tables, 8 * (words + census.m * (row_words + mark_words))
    )
    if slab.members == NULL:
        return True
    if census.m == 1:  # no table comes before the count at length m
        memset(slab.members, 0, words * 8)
        for i in range(slab.stop - slab.start):
            template = origin(census.ranks.sorted.items, slab.start + i) - lag
            slab.members[i >> 6] |= <uint64_t>(template < <size_t>census.short_templates) << (i & 63)
    for i in range(census.m):
        axis = i + (i >= slab.axis)
        table[i].rows = slab.members + words + i * (row_words + mark_words)
        table[i].marks = <Marks*>(table[i].rows + row_words)
        table[i].near = census.ranks.near + axis * census.delay
        fill_table(census, slab, axis, &table[i])
    return False


cdef inline void test_boxes(
    const Census* shared, Share* share, const Slab* slab, Py_ssize_t start, Py_ssize_t stop,
    Py_ssize_t m, Py_ssize_t blocks, Py_ssize_t axis,
) noexcept nogil:
    """Count the slab's points in the boxes of the templates at positions [start, stop) on its axis.

    The last three arguments repeat what the structs hold, so that callers can make them constants.
    """
    cdef Census census = shared[0]
    cdef const uint64_t* items = census.ranks.sorted.items
    cdef const uint64_t* below[MOST_AXES]
    cdef const uint64_t* upto[MOST_AXES]
    cdef Py_ssize_t position, k, block, first, last, words = 8 * blocks, lag = axis * census.delay
    cdef Py_ssize_t slab_start = slab.start, slab_stop = slab.stop
    cdef size_t template
    cdef uint64_t counts, short_matches = 0, long_matches = 0
    cdef Window window
    cdef Bits row
    for position in range(start, stop):
        template = origin(items, position) - lag
        if template >= <size_t>census.short_templates:
            continue
        for k in range(m):
            window = slab.tables[k].near[template]
            if k < axis:  # that axis has dealt with the ends of its window
                if k == 0 and census.pairs_only:
                    window.first = census.ranks.rank[template] + 1
                window = whole_slabs(window, census.slab)
                window.first, window.last = window.first * census.slab, window.last * census.slab
            below[k] = slab.tables[k].rows + words * points_below(slab.tables[k].marks, window.first)
            upto[k] = slab.tables[k].rows + words * points_below(slab.tables[k].marks, window.last)
        window = window_at(&census, axis, position)
        first = max(<Py_ssize_t>window.first, slab_start) - slab_start
        last = min(<Py_ssize_t>window.last, slab_stop) - slab_start
        counts = 0
        for block in range(0 if blocks == 1 else first // BLOCK, 1 if blocks == 1 else (last + BLOCK - 1) // BLOCK):
            row = differing(
                low_bits(max(first - block * BLOCK, <Py_ssize_t>0)),
                low_bits(min(last - block * BLOCK, <Py_ssize_t>BLOCK)),
            )
            if m == 1:
                row = both(row, load_bits(slab.members + 8 * block))
            for k in range(m - 1):
                row = both(row, differing(load_bits(below[k] + 8 * block), load_bits(upto[k] + 8 * block)))
            counts += count_rows(
                row, both(row, differing(load_bits(below[m - 1] + 8 * block), load_bits(upto[m - 1] + 8 * block)))
            )
        if axis == m:  # templates of length m do not have this axis
            counts = counts >> 32 << 32
        short_matches += <uint32_t>counts
        long_matches += counts >> 32
        credit(share, template, counts)
    share.short_matches += short_matches
    share.long_matches += long_matches


cdef void test_run(
    const Census* census, Team* team, Share* share, const Slab* slab, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t end
    while start < stop and not spend(team, 10 * min(stop - start, <Py_ssize_t>BATCH) * census.m):
        end = min(start + BATCH, stop)
        if census.m == 2 and census.blocks == 1 and slab.axis == 0:
            test_boxes(census, share, slab, start, end, 2, 1, 0)
        elif census.m == 2:
            test_boxes(census, share, slab, start, end, 2, census.blocks, slab.axis)
        elif census.blocks == 1 and slab.axis == 0:
            test_boxes(census, share, slab, start, end, census.m, 1, 0)
        else:
            test_boxes(census, share, slab, start, end, census.m, census.blocks, slab.axis)
        start = end


cdef void test_slab(
    const Census* census, Team* team, Share* share, Py_ssize_t axis, Py_ssize_t number
) noexcept nogil:
    """Matching is mutual, so the windows of the slab's two ends bound the templates that reach it."""
    cdef const Ranks* ranks = census.ranks
    cdef bint above_only = census.pairs_only and axis == 0
    cdef Py_ssize_t start, stop, first_covering, last_covering
    cdef Slab slab
    slab.axis, slab.start = axis, number * census.slab
    slab.stop = min(slab.start + census.slab, ranks.n)
    if fill_slab(census, share, &slab):
        return
    start = ranks.firsts[slab.start]
    stop = slab.stop - 1 if above_only else ranks.lasts[slab.stop - 1]
    first_covering = ranks.firsts[slab.stop - 1]
    last_covering = slab.start if above_only else ranks.lasts[slab.start]
    if census.gridded and slab.stop - slab.start == census.slab and first_covering < last_covering:
        test_run(census, team, share, &slab, start, first_covering)
        start = last_covering
    test_run(census, team, share, &slab, start, stop)


cdef inline uint64_t in_cells(
    const Census* census, const int32_t* totals, Py_ssize_t columns, Py_ssize_t template
) noexcept nogil:
    """The points so far in the whole cells of a template's box, on the axes after the first."""
    cdef const Window* near = census.ranks.near + template
    cdef Window middle = whole_slabs(near[census.delay], census.slab) if census.m == 2 else Window(first=0, last=1)
    cdef Window end = whole_slabs(near[census.m * census.delay], census.slab)
    cdef const int32_t* low = totals + middle.first * columns
    cdef const int32_t* high = totals + middle.last * columns
    cdef uint64_t long_matches = (high[end.last] - low[end.last]) - (high[end.first] - low[end.first])
    return long_matches << 32 | <uint64_t>(high[columns - 1] - low[columns - 1])


cdef void sweep_grid(const Census* census, Team* team, Share* share) noexcept nogil:
    """Take in one slab of the first axis after another, keeping running totals over the other axes."""
    cdef const Ranks* ranks = census.ranks
    cdef Py_ssize_t slabs = census.slabs, lines = slabs if census.m == 2 else 1
    cdef Py_ssize_t columns = (slabs + 17) & ~15  # the last also counts points that lack the last axis
    cdef Py_ssize_t number, position, template, line, column, first_column, side
    cdef Py_ssize_t reached[2]
    cdef uint64_t counts
    cdef Window crossed
    cdef int32_t* points = <int32_t*>reserve(team, &share.tables, (2 * lines + 1) * columns * 4)
    cdef int32_t* totals = points + lines * columns
    if points == NULL:
        return
    memset(points, 0, (2 * lines + 1) * columns * 4)
    reached[0] = reached[1] = 0
    for number in range(slabs + 1):
        # Boxes that start here take off the totals so far, and boxes that end here add them.
        for side in range(2):
            for position in range(reached[side], ranks.n):
                crossed = whole_slabs(window_at(census, 0, position), census.slab)
                if (crossed.last if side else crossed.first) > number:
                    break
                reached[side] = position + 1
                template = origin(ranks.sorted.items, position)
                if template < census.short_templates and crossed.first < crossed.last:
                    counts = in_cells(census, totals, columns, template)
                    share.short_matches += <uint32_t>counts if side else -<uint64_t><uint32_t>counts
                    share.long_matches += counts >> 32 if side else -(counts >> 32)
                    credit(share, template, counts if side else -counts)
                if position % BATCH == 0 and spend(team, 20 * BATCH):
                    return
        for position in range(number * census.slab, min((number + 1) * census.slab, ranks.n)):
            template = origin(ranks.sorted.items, position)
            if template < census.short_templates:
                line = ranks.rank[template + census.delay] // <uint32_t>census.slab if census.m == 2 else 0
                first_column = columns - 1
                if template < census.long_templates:
                    first_column = ranks.rank[template + census.m * census.delay] // <uint32_t>census.slab + 1
                for column in range(first_column & ~15, columns):
                    points[line * columns + column] += <int32_t>column >= <int32_t>first_column
        for line in range(lines):
            for column in range(line * columns, (line + 1) * columns):
                totals[column + columns] = totals[column] + points[column]
        if spend(team, 0.2 * lines * columns):
            return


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
    """Add the matches to the shares, and say whether the call was halted."""
    cdef Py_ssize_t n = census.ranks.n, parts
    cdef double reach = census.ranks.mean_width * (0.5 if census.pairs_only else 1)
    census.gridded = census.m <= 2 and reach > 12 * BLOCK
    census.blocks = 1
    if census.gridded:
        census.blocks = 1 + <Py_ssize_t>(sqrt(n) / 300)
    elif reach > 4 * BLOCK or n > 64 * BLOCK:
        census.blocks = 2 if n < 1024 * BLOCK else 4
    census.slab = census.blocks * BLOCK
    census.slabs = (n - 1) // census.slab + 1
    parts = 1 + (census.m + 1) * census.slabs if census.gridded else census.slabs
    if census.gridded:
        reach = census.slab
    return spread(census.team, count_span, census, parts, 1, (reach + 2 * census.slab) * 3 * census.m)
