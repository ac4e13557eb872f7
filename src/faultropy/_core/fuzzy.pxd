from faultropy._core.estimator cimport Estimator, Settings
from faultropy._core.threads cimport Team


cdef Estimator* open_fuzzy(const Settings* settings, Team* team) noexcept nogil
