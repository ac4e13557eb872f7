"""Dispersion entropy (Rostaghi and Azami) and its fluctuation form (Azami and Escudero)."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, erfc, exp, fabs, log, pow, sqrt
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport free

from faultropy._core.estimator cimport blank_estimator
from faultropy._core.series cimport Moments, Series, moments
from faultropy._core.tally cimport TILE, Patterns, Tally, add_patterns, release_tally, shannon_entropy
from faultropy._core.threads cimport Buffer, long_grain, release, reserve, spread

cdef enum:
    GROUP = 5  # class limits tested in one pass: all of the usual six classes'
    SHORT_REACH = 128  # windows up to this long are classified tile by tile, in the cache

ctypedef fused Code:
    uint32_t
    uint64_t

cdef struct Dispersion:
    Estimator base
    bint fluctuation
    uint32_t radix
    double cells, ceiling
    double* quantiles  # of the standard normal, at 1/c, 2/c, ...
    double* limits  # the same in the signal's unit, padded to whole groups
    const double* x
    int32_t* classes  # of the whole series; NULL if the windows are short
    Py_ssize_t delay
    Tally tally
    Buffer class_memory


cdef double lower_quantile(double p) noexcept nogil:
    """The z <= 0 at which the normal CDF is p, by Halley's method."""
    cdef double z = -sqrt(-1.5707963267948966 * log(4 * p * (1 - p))), step = 1
    while fabs(step) > 1e-6:  # convergence is cubic, so the last step leaves under 1e-17
        step = (0.5 * erfc(-z * 0.7071067811865476) - p) * 2.5066282746310002 * exp(0.5 * z * z)
        step /= 1 + 0.5 * z * step
        z -= step
    return z


cdef void calibrate(Estimator* base, const Series* series) noexcept nogil:
    """Invert the normal CDF at the class limits, which spares evaluating it at every sample."""
    cdef Dispersion* self = <Dispersion*>base
    cdef Moments found = moments(base.team, series)
    cdef double deviation = sqrt(found.squares / max(series.n - 1, <Py_ssize_t>1))
    # The mean is summed about the first sample, in runs of this many terms, each of which rounds.
    cdef double terms = min(series.n, long_grain(series.n)) / 32.0
    cdef double mean_error = terms * DBL_EPSILON * (fabs(series.x[0] * series.unit - found.mean) + deviation)
    cdef int k, classes = base.settings.classes
    for k in range(classes - 1):
        self.limits[k] = (found.mean + deviation * self.quantiles[k]) / series.unit if deviation else INFINITY
    if classes % 2 == 0:
        # A sample at the mean belongs to the upper class, however the two were rounded.
        self.limits[classes // 2 - 1] -= (4 * DBL_EPSILON + mean_error) / series.unit


cdef inline int32_t limits_reached(double value, const double* limits) noexcept nogil:
    cdef long long reached = 0
    cdef int k
    for k in range(GROUP):
        reached += value >= limits[k]
    return <int32_t>reached


cdef void classify(
    const Dispersion* self, const double* x, Py_ssize_t count, int32_t* classes
) noexcept nogil:
    cdef double limits[GROUP]
    cdef Py_ssize_t i, first
    for first from 0 <= first < self.base.settings.classes - 1 by GROUP:
        for i in range(GROUP):
            limits[i] = self.limits[first + i]
        if first == 0:
            for i in range(count):
                classes[i] = limits_reached(x[i], limits)
        else:
            for i in range(count):
                classes[i] += limits_reached(x[i], limits)


cdef void classify_span(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil:
    cdef Dispersion* self = <Dispersion*>context
    classify(self, self.x + start, stop - start, self.classes + start)


cdef inline void spell(
    const Dispersion* self, const int32_t* classes, Py_ssize_t count, Code* words
) noexcept nogil:
    """Read each window's classes, or the steps between them, as the digits of one number."""
    cdef Py_ssize_t i, _k, delay = self.delay
    cdef uint32_t radix = self.radix
    cdef int32_t lowest_step = 1 - self.base.settings.classes
    for i in range(count):
        words[i] = 0 if self.fluctuation else classes[i]
    for _k in range(1, self.base.settings.m):
        classes += delay
        if self.fluctuation:
            for i in range(count):
                words[i] = words[i] * radix + <uint32_t>(classes[i] - classes[i - delay] - lowest_step)
        else:
            for i in range(count):
                words[i] = words[i] * radix + <uint32_t>classes[i]


cdef void encode(const void* context, Py_ssize_t start, Py_ssize_t count, uint64_t* codes) noexcept nogil:
    cdef const Dispersion* self = <const Dispersion*>context
    cdef uint32_t narrow[TILE]
    cdef int32_t nearby[TILE + SHORT_REACH]
    cdef const int32_t* classes = nearby
    cdef Py_ssize_t i
    if self.classes == NULL:
        classify(self, self.x + start, count + (self.base.settings.m - 1) * self.delay, nearby)
    else:
        classes = self.classes + start
    if self.cells > 4294967296.0:
        spell(self, classes, count, codes)
        return
    spell(self, classes, count, &narrow[0])  # 32-bit products are several times as fast
    for i in range(count):
        codes[i] = narrow[i]


cdef void add(Estimator* base, const Series* series, Py_ssize_t delay) noexcept nogil:
    cdef Dispersion* self = <Dispersion*>base
    cdef Patterns patterns = Patterns(
        encode=encode, context=self, cells=self.cells, windows=series.n - (base.settings.m - 1) * delay,
        siblings=series.siblings, weights=NULL, gain=1,
    )
    self.x, self.delay, self.classes = series.x, delay, NULL
    if series.n - patterns.windows > SHORT_REACH or base.settings.classes > 8 * GROUP:
        self.classes = <int32_t*>reserve(base.team, &self.class_memory, series.n * 4)
        if spread(base.team, classify_span, self, series.n, 32768, 0.05 * base.settings.classes):
            return
    add_patterns(base.team, &self.tally, &patterns)


cdef double entropy(Estimator* base) noexcept nogil:
    cdef Dispersion* self = <Dispersion*>base
    return shannon_entropy(base.team, &self.tally) / self.ceiling


cdef double cost(const Settings* settings, double n) noexcept nogil:
    return 50 + n * (0.5 + 0.1 * settings.m + 0.03 * settings.classes)


cdef void close(Estimator* base) noexcept nogil:
    cdef Dispersion* self = <Dispersion*>base
    release_tally(&self.tally)
    release(&self.class_memory)
    free(self)


cdef Estimator* open_either(const Settings* settings, Team* team, bint fluctuation) noexcept nogil:
    cdef int k, classes = settings.classes
    cdef size_t size = sizeof(Dispersion) + (2 * classes + GROUP) * sizeof(double)
    cdef Dispersion* self = <Dispersion*>blank_estimator(size, settings, team)
    if self == NULL:
        return NULL
    self.base.calibrate, self.base.add, self.base.entropy = calibrate, add, entropy
    self.base.cost, self.base.close = cost, close
    self.fluctuation, self.radix = fluctuation, 2 * classes - 1 if fluctuation else classes
    self.cells = pow(self.radix, settings.m - fluctuation)
    self.ceiling = log(self.cells) if settings.normalize else 1
    self.quantiles = <double*>(self + 1)
    self.limits = self.quantiles + classes
    for k in range(1, (classes + 1) // 2):
        self.quantiles[k - 1] = lower_quantile(<double>k / classes)
        self.quantiles[classes - 1 - k] = -self.quantiles[k - 1]
    for k in range(GROUP):
        self.limits[classes - 1 + k] = INFINITY
    return &self.base


cdef Estimator* open_dispersion(const Settings* settings, Team* team) noexcept nogil:
    return open_either(settings, team, False)


cdef Estimator* open_fluctuation_dispersion(const Settings* settings, Team* team) noexcept nogil:
    return open_either(settings, team, True)
