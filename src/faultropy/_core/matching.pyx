"""Sample entropy (Richman and Moorman) and approximate entropy (Pincus), from exact match counts."""

from libc.math cimport INFINITY, NAN, log
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free

from faultropy._core.boxes cimport count_matches
from faultropy._core.brief cimport BRIEF, BRIEF_REACH, count_briefly
from faultropy._core.census cimport Census, Share
from faultropy._core.estimator cimport blank_estimator, tolerance_for
from faultropy._core.ranks cimport Ranks, find_ranks, release_ranks
from faultropy._core.series cimport Series
from faultropy._core.threads cimport Buffer, release, spend

cdef enum:
    LANES = 16

cdef struct Matching:
    Estimator base
    double tolerance
    double phi_differences  # approximate entropy's sum over the pooled series
    Py_ssize_t pooled
    Ranks ranks
    Buffer around
    Share* shares


cdef void calibrate(Estimator* base, const Series* series) noexcept nogil:
    (<Matching*>base).tolerance = tolerance_for(base, series)


cdef bint take_census(Matching* self, const Series* series, Py_ssize_t delay, bint pairs_only) noexcept nogil:
    cdef double tolerance = self.tolerance + series.slack
    cdef Census census
    census.team, census.ranks, census.shares = self.base.team, &self.ranks, self.shares
    census.m, census.delay, census.pairs_only = self.base.settings.m, delay, pairs_only
    census.templates = series.n - census.m * delay + (0 if pairs_only else delay)
    census.around_memory = &self.around
    if series.n <= BRIEF and census.m * delay <= BRIEF_REACH:
        return count_briefly(&census, series.x, series.n, tolerance)
    if find_ranks(census.team, series.x, series.n, tolerance, delay, &self.ranks):
        return True
    return count_matches(&census)


cdef void add_sample(Estimator* base, const Series* series, Py_ssize_t delay) noexcept nogil:
    take_census(<Matching*>base, series, delay, True)


cdef double sample_entropy(Estimator* base) noexcept nogil:
    """-ln(A / B), where B pairs match at length m and A of them still do at m + 1."""
    cdef Share* shares = (<Matching*>base).shares
    cdef uint64_t a = 0, b = 0
    cdef int slot
    for slot in range(base.team.workers):
        a, b = a + shares[slot].long_matches, b + shares[slot].short_matches
        shares[slot].long_matches = shares[slot].short_matches = 0
    return log(<double>b / <double>a) if a else INFINITY if b else NAN


cdef inline double share_of(uint64_t counts, int shift, int32_t templates) noexcept nogil:
    cdef int32_t count = <int32_t>(counts >> shift)
    return <double>(count if count else templates) / templates  # a template matches itself, so 0 means none


cdef double phi(Matching* self, Py_ssize_t n, int shift, Py_ssize_t templates) noexcept nogil:
    """The mean of ln(count / templates). Products of 32 such shares cannot underflow, and save logarithms."""
    cdef const uint64_t* counts = self.shares[0].by_box
    cdef double products[LANES]
    cdef double block, total = 0, lost = 0, step
    cdef Py_ssize_t start, stop, row, lane, lanes
    for start in range(0, n, 512):
        stop = min(start + 512, n)
        for lane in range(LANES):
            products[lane] = 1
        for row from start <= row < stop by LANES:
            for lane in range(min(<Py_ssize_t>LANES, stop - row)):
                products[lane] *= share_of(counts[row + lane], shift, <int32_t>templates)
        lanes = 4 if stop - start <= 128 else LANES
        for lane in range(lanes, LANES):
            products[lane & 3] *= products[lane]
        block = -lost
        for lane in range(lanes):
            block += log(products[lane])
        step = total + block  # Kahan's sum
        total, lost = step, (step - total) - block
        if spend(self.base.team, 600):
            break
    return total / templates


cdef void add_approximate(Estimator* base, const Series* series, Py_ssize_t delay) noexcept nogil:
    cdef Matching* self = <Matching*>base
    cdef Py_ssize_t templates = series.n - base.settings.m * delay
    if not take_census(self, series, delay, False):
        self.phi_differences += phi(self, series.n, 0, templates + delay) - phi(self, series.n, 32, templates)
        self.pooled += 1


cdef double approximate_entropy(Estimator* base) noexcept nogil:
    cdef Matching* self = <Matching*>base
    cdef double entropy = self.phi_differences / self.pooled
    self.phi_differences, self.pooled = 0, 0
    return entropy


cdef double cost(const Settings* settings, double n) noexcept nogil:
    return 300 + n * (10 + 2 * settings.m) * (1 + n / 20000)


cdef void close(Estimator* base) noexcept nogil:
    cdef Matching* self = <Matching*>base
    cdef int slot
    for slot in range(base.team.workers):
        release(&self.shares[slot].scratch)
        release(&self.shares[slot].counts)
    release(&self.around)
    release_ranks(&self.ranks)
    free(self)


cdef Estimator* open_sample(const Settings* settings, Team* team) noexcept nogil:
    cdef size_t size = sizeof(Matching) + team.workers * sizeof(Share)
    cdef Matching* self = <Matching*>blank_estimator(size, settings, team)
    if self == NULL:
        return NULL
    self.base.calibrate, self.base.add, self.base.entropy = calibrate, add_sample, sample_entropy
    self.base.cost, self.base.close = cost, close
    self.shares = <Share*>(self + 1)
    return &self.base


cdef Estimator* open_approximate(const Settings* settings, Team* team) noexcept nogil:
    cdef Estimator* base = open_sample(settings, team)
    if base != NULL:
        base.add, base.entropy = add_approximate, approximate_entropy
    return base
