# All that a scheme knows of an estimator, and all that an estimator is told.

from libc.math cimport sqrt

from faultropy._core.series cimport Series, moments
from faultropy._core.threads cimport Team, zeroed

cdef struct Estimator

ctypedef Estimator* (*Opener)(const Settings* settings, Team* team) noexcept nogil

cdef struct Settings:
    Opener open  # makes one thread's estimator; NULL halts the call
    Py_ssize_t m, delay
    bint normalize
    int classes
    double amplitude_weight
    double radius
    bint relative  # whether `radius` is a fraction of the SD
    double power
    bint half  # membership 1/2 at the tolerance, in place of 1/e
    bint unscaled  # exp(-d**power / tolerance)

# Each estimator's own struct starts with this one.
cdef struct Estimator:
    const Settings* settings
    Team* team
    # Take the tolerance, or the class limits, from this series. NULL where there are none.
    void (*calibrate)(Estimator* self, const Series* series) noexcept nogil
    # Pool this series' patterns, matches or memberships with those added so far.
    void (*add)(Estimator* self, const Series* series, Py_ssize_t delay) noexcept nogil
    # The entropy of all that was added. The pool is empty afterwards.
    double (*entropy)(Estimator* self) noexcept nogil
    # Rough nanoseconds for a series of n samples, to size the threads' shares.
    double (*cost)(const Settings* settings, double n) noexcept nogil
    void (*close)(Estimator* self) noexcept nogil


cdef inline Estimator* blank_estimator(size_t size, const Settings* settings, Team* team) noexcept nogil:
    cdef Estimator* estimator = <Estimator*>zeroed(team, size)
    if estimator != NULL:
        estimator.settings, estimator.team = settings, team
    return estimator


cdef inline double tolerance_for(Estimator* self, const Series* series) noexcept nogil:
    if not self.settings.relative:
        return self.settings.radius
    return self.settings.radius * sqrt(moments(self.team, series).squares / series.n) / series.unit
