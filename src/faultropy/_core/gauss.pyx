"""Sums exp(-d**2) over all pairs of centred templates of length 2 or 3 without visiting the pairs.

Within 12 widths, exp(-(a - b)**2) is a weighted dot product of 32 sines and cosines of a with those
of b, to 1e-14; past 6 widths it is below 3e-16. So values are put in cells 6 wide, and sums of waves
stand in for the members of a cell and the next.

A centred template of length 2 is one number, which makes that sum O(N). At length 3, two templates'
three differences sum to zero, so the largest is the one whose sign stands alone. Each axis thus owns
the pairs in which one template is lower on both other axes, and a Fenwick tree of waves sums those
in O(N log N).

Both functions return a negative number where they cannot vouch for 1e-11.
"""

from libc.math cimport M_LOG2E, M_PI, exp, frexp, ldexp, sqrt
from libc.stdint cimport uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from faultropy._core.floats cimport fraction, halvings, larger, rounder
from faultropy._core.series cimport extremes
from faultropy._core.sorting cimport Sorted, origin, release_sorted, sort_stably
from faultropy._core.threads cimport Buffer, halted, member, release, reserve, spend, spread, zeroed

cdef enum:
    WAVES = 64  # 32 cosines, then 32 sines
    CELL = 6
    PERIOD = 18
    MOST_CELLS = 16384
    LEAF = 128  # ranks in a leaf of the tree, whose pairs are summed directly

cdef double WEIGHTS[WAVES]
cdef double HARMONICS[8]


cdef void fill_weights() noexcept:
    """The midpoint rule on the Gaussian's Fourier integral."""
    cdef double spacing = 2 * M_PI / PERIOD
    cdef int k
    for k in range(WAVES):
        WEIGHTS[k] = spacing / sqrt(M_PI) * exp(-((k % 32 + 0.5) * spacing) ** 2 / 4)
    for k in range(8):
        HARMONICS[k] = (k + 0.5) / PERIOD


fill_weights()


cdef inline double quarter_sine(double angle) noexcept nogil:
    """sin(angle) for |angle| <= pi / 2, by its Taylor series."""
    cdef double square = angle * angle, series = -1 / 121645100408832000.0
    series = series * square + 1 / 355687428096000.0
    series = series * square - 1 / 1307674368000.0
    series = series * square + 1 / 6227020800.0
    series = series * square - 1 / 39916800.0
    series = series * square + 1 / 362880.0
    series = series * square - 1 / 5040.0
    series = series * square + 1 / 120.0
    series = series * square - 1 / 6.0
    return angle * (series * square + 1)


cdef inline void waves_at(double value, double* waves) noexcept nogil:
    """The first eight waves from series, and the others by turning those."""
    cdef double half, sine, cosine
    cdef int k
    for k in range(8):
        half = M_PI * fraction(value * HARMONICS[k])
        sine, cosine = quarter_sine(half), quarter_sine(M_PI / 2 - larger(half, -half))
        waves[k], waves[32 + k] = cosine * cosine - sine * sine, 2 * sine * cosine
    cosine = waves[0] * waves[7] - waves[32] * waves[39]
    sine = waves[0] * waves[39] + waves[32] * waves[7]
    for k in range(8, 32):
        waves[k] = waves[k - 8] * cosine - waves[24 + k] * sine
        waves[32 + k] = waves[k - 8] * sine + waves[24 + k] * cosine


cdef inline void add_waves(double* total, const double* waves) noexcept nogil:
    cdef int k
    for k in range(WAVES):
        total[k] += waves[k]


cdef inline double weighted_total(const double* products) noexcept nogil:
    cdef double total = 0
    cdef int k
    for k in range(WAVES):
        total += WEIGHTS[k] * products[k]
    return total


cdef inline double vouched(double total, Py_ssize_t templates) noexcept nogil:
    """The error is absolute, so a sum of almost nothing must be done directly."""
    return total if total > templates * larger(0.01, 5e-5 * templates) else -1


cdef Py_ssize_t cells_for(Team* team, double* values, Py_ssize_t n, double* least) noexcept nogil:
    """How many cells the values span: 0 if they are all equal, and -1 if too many."""
    cdef double most
    if halted(team) or extremes(team, values, n, least, &most):
        return -1
    if (most - least[0]) / CELL >= min(n, <Py_ssize_t>MOST_CELLS):
        return -1
    return 0 if most == least[0] else <Py_ssize_t>((most - least[0]) / CELL) + 1


cdef double sum_on_line(Team* team, double* values, Py_ssize_t n) noexcept nogil:
    cdef double waves[WAVES]
    cdef double products[WAVES]
    cdef double least, value
    cdef Py_ssize_t i, k, cells = cells_for(team, values, n, &least)
    cdef double* sums
    cdef Buffer memory = Buffer(block=NULL, size=0)
    if cells <= 0:
        return -1 if cells else 0.5 * n * (n - 1)
    sums = <double*>reserve(team, &memory, (cells + 1) * sizeof(waves))
    if sums == NULL:
        return -1
    memset(sums, 0, (cells + 1) * sizeof(waves))
    for i in range(n):
        value = values[i] - least
        waves_at(value, waves)
        add_waves(sums + WAVES * <Py_ssize_t>(value * (1.0 / CELL)), waves)
        if i % 4096 == 4095 and spend(team, 5e4):
            break
    memset(products, 0, sizeof(products))
    for i from 0 <= i < cells * WAVES by WAVES:
        for k in range(WAVES):
            products[k] += sums[i + k] * (sums[i + k] + 2 * sums[i + WAVES + k])
    release(&memory)
    return vouched((weighted_total(products) - n) / 2, n)


cdef void steps_of(
    Team* team, const double* x, Py_ssize_t n, Py_ssize_t delay, double unit, double gain, double* steps
) noexcept nogil:
    cdef Py_ssize_t start, i
    for start in range(0, n, 65536):
        for i in range(start, min(start + 65536, n)):
            steps[i] = (x[i + delay] * unit - x[i] * unit) * gain
        if spend(team, 2 * min(n, <Py_ssize_t>65536)):
            return


cdef double sum_at_length_two(
    Team* team, const double* x, Py_ssize_t templates, Py_ssize_t delay, double unit, double gain
) noexcept nogil:
    """The sum over pairs, with distances measured on x * unit * gain."""
    cdef Buffer memory = Buffer(block=NULL, size=0)
    cdef double* values = <double*>reserve(team, &memory, templates * 8)
    cdef double total
    if values == NULL:
        return -1
    steps_of(team, x, templates, delay, unit, 0.5 * gain, values)
    total = sum_on_line(team, values, templates)
    release(&memory)
    return total


cdef struct Scratch:
    Sorted sorted
    Buffer points, tree

cdef struct Triangle:
    Team* team
    Py_ssize_t n
    double* axes[3]
    double least[3]
    Py_ssize_t first_group[4]  # a group is a cell of one axis with the next cell
    Py_ssize_t* starts  # of each group in `members`
    uint32_t* members  # in order of time
    double* sums  # by group
    Scratch* scratch  # by slot


cdef inline Py_ssize_t cell_of(const Triangle* job, int axis, double value) noexcept nogil:
    return <Py_ssize_t>((value - job.least[axis]) / CELL)


cdef bint order_members(
    const Triangle* job, Team* team, Scratch* scratch, const uint32_t* members, Py_ssize_t size, int axis,
    double* values, uint32_t* out, bint as_ranks,
) noexcept nogil:
    """Ties go by time, backwards on the last axis, as if time moved each template within the plane."""
    cdef double sign = -1 if axis == 2 else 1
    cdef Py_ssize_t i, place, index
    for i in range(size):
        values[i] = sign * job.axes[axis][members[i]]
        if i % 65536 == 65535 and spend(team, 3e5):
            return True
    if sort_stably(team, values, size, &scratch.sorted):
        return True
    for i in range(size):
        place, index = size - 1 - i if axis == 2 else i, origin(scratch.sorted.items, i)
        out[index if as_ranks else place] = <uint32_t>(place if as_ranks else index)
        if i % 65536 == 65535 and spend(team, 5e5):
            return True
    return False


cdef inline void add_leaf(double* totals, const double* leaf, Py_ssize_t lower, double value) noexcept nogil:
    cdef Py_ssize_t k
    cdef double term
    for k in range((lower + 7) & ~7):
        term = halvings((leaf[k] - value) * (leaf[k] - value) * M_LOG2E)
        totals[k] += term if k < lower else 0


cdef double sum_group(const Triangle* job, Team* team, Scratch* scratch, Py_ssize_t group) noexcept nogil:
    """Sweep along one other axis, with a tree over the third, for the members of the group's first cell."""
    cdef int axis = (group >= job.first_group[1]) + (group >= job.first_group[2])
    cdef const uint32_t* members = job.members + job.starts[group]
    cdef Py_ssize_t size = job.starts[group + 1] - job.starts[group], leaves = size // LEAF + 1
    cdef Py_ssize_t i, k, node, rank, cell = group - job.first_group[axis]
    cdef double waves[WAVES]
    cdef double lower[WAVES]
    cdef double products[WAVES]
    cdef double direct[LEAF]
    cdef double value, total = 0
    cdef double* values = <double*>reserve(team, &scratch.points, leaves * LEAF * 24)
    cdef double* tree = <double*>reserve(team, &scratch.tree, (leaves + 1) * sizeof(waves))
    cdef double* swept = values + leaves * LEAF
    cdef uint32_t* sweep = <uint32_t*>(swept + size)
    cdef uint32_t* ranks = sweep + size
    if size < 2 or halted(team):
        return 0
    if order_members(job, team, scratch, members, size, (axis + 1) % 3, values, sweep, False):
        return 0
    if order_members(job, team, scratch, members, size, (axis + 2) % 3, values, ranks, True):
        return 0
    for i in range(size):  # in a loop of their own, these cache misses overlap
        swept[i], sweep[i] = job.axes[axis][members[sweep[i]]], ranks[sweep[i]]
        if i % 65536 == 65535 and spend(team, 2e6):
            return 0
    for i in range(leaves * LEAF):
        values[i] = 1e9  # too far to count, until the sweep gets there
    memset(tree, 0, (leaves + 1) * sizeof(waves))
    memset(products, 0, sizeof(products))
    memset(direct, 0, sizeof(direct))
    for i in range(size):
        value, rank = swept[i] - job.least[axis] - cell * CELL, sweep[i]
        waves_at(value, waves)
        if cell_of(job, axis, swept[i]) == cell:
            add_leaf(direct, values + rank // LEAF * LEAF, rank % LEAF, value)
            memset(lower, 0, sizeof(lower))
            node = rank // LEAF
            while node:
                add_waves(lower, tree + node * WAVES)
                node &= node - 1
            for k in range(WAVES):
                products[k] += lower[k] * waves[k]
        values[rank] = value
        node = rank // LEAF + 1
        while node < leaves:
            add_waves(tree + node * WAVES, waves)
            node += node & -node
        if i % 4096 == 4095 and spend(team, 4e5):
            break
    for k in range(LEAF):
        total += direct[k]
    return total + weighted_total(products)


cdef void sum_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef const Triangle* job = <Triangle*>context
    cdef Team team = member(job.team, slot)
    cdef Py_ssize_t group
    for group in range(start, stop):
        job.sums[group] = sum_group(job, &team, &job.scratch[slot], group)


cdef bint place_in_plane(
    Triangle* job, const double* x, Py_ssize_t delay, double unit, double gain
) noexcept nogil:
    """Centre the templates on a grid so fine that nothing is lost, yet each sums to exactly zero."""
    cdef double* rises = job.axes[0]
    cdef double* falls = job.axes[2]
    cdef double least, most, snap, rise, fall, size = 0
    cdef Py_ssize_t i
    cdef int exponent, axis
    steps_of(job.team, x, job.n, delay, unit, gain / 3, rises)
    steps_of(job.team, x + delay, job.n, delay, unit, gain / 3, falls)
    for axis in range(0, 3, 2):
        if extremes(job.team, job.axes[axis], job.n, &least, &most):
            return True
        size = larger(size, larger(most, -least))
    frexp(size, &exponent)
    snap = ldexp(rounder(), exponent - 50)
    for i in range(job.n):
        rise, fall = (rises[i] + snap) - snap, (falls[i] + snap) - snap
        rises[i], job.axes[1][i], falls[i] = -2 * rise - fall, rise - fall, rise + 2 * fall
        if i % 65536 == 65535 and spend(job.team, 2e5):
            return True
    return False


cdef bint form_groups(Triangle* job) noexcept nogil:
    """A counting sort of every template into its own cell's group and the one before, on each axis."""
    cdef Py_ssize_t i, own, group, turn
    cdef Py_ssize_t* ends = job.starts + 1
    cdef int axis
    for turn in range(2):
        for axis in range(3):
            for i in range(job.n):
                own = job.first_group[axis] + cell_of(job, axis, job.axes[axis][i])
                for group in range(max(own - 1, job.first_group[axis]), own + 1):
                    if turn:
                        job.members[ends[group]] = <uint32_t>i
                    ends[group + 1 - turn] += 1
                if i % 65536 == 65535 and spend(job.team, 3e5):
                    return True
        if turn == 0:
            for group in range(job.first_group[3]):
                ends[group + 1] += ends[group]
    return False


cdef double sum_in_plane(Triangle* job) noexcept nogil:
    cdef Py_ssize_t cells, group, groups
    cdef double total = 0
    cdef int axis, slot
    cdef bint identical = True
    job.first_group[0] = 0
    for axis in range(3):
        cells = cells_for(job.team, job.axes[axis], job.n, &job.least[axis])
        if cells < 0:
            return -1
        identical = identical and cells == 0
        job.first_group[axis + 1] = job.first_group[axis] + max(cells, <Py_ssize_t>1)
    if identical:
        return 0.5 * job.n * (job.n - 1)
    groups = job.first_group[3]
    job.scratch = <Scratch*>zeroed(job.team, job.team.workers * sizeof(Scratch) + (groups + 1) * 16)
    if job.scratch == NULL:
        return -1
    job.sums = <double*>(job.scratch + job.team.workers)
    job.starts = <Py_ssize_t*>(job.sums + groups)
    if not form_groups(job):
        spread(job.team, sum_span, job, groups, 1, 400.0 * job.n / groups)
    for group in range(groups):
        total += job.sums[group]
    for slot in range(job.team.workers):
        release_sorted(&job.scratch[slot].sorted)
        release(&job.scratch[slot].points)
        release(&job.scratch[slot].tree)
    free(job.scratch)
    return vouched(total, job.n)


cdef double sum_at_length_three(
    Team* team, const double* x, Py_ssize_t templates, Py_ssize_t delay, double unit, double gain
) noexcept nogil:
    """The sum over pairs, with distances measured on x * unit * gain."""
    cdef Buffer memory = Buffer(block=NULL, size=0)
    cdef Triangle job
    cdef double total = -1
    job.team, job.n = team, templates
    job.axes[0] = <double*>reserve(team, &memory, templates * (3 * 8 + 6 * 4))
    if job.axes[0] == NULL:
        return -1
    job.axes[1], job.axes[2] = job.axes[0] + templates, job.axes[0] + 2 * templates
    job.members = <uint32_t*>(job.axes[2] + templates)
    if not place_in_plane(&job, x, delay, unit, gain):
        total = sum_in_plane(&job)
    release(&memory)
    return total
