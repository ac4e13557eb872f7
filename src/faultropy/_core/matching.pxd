from faultropy._core.estimator cimport Estimator, Settings
from faultropy._core.threads cimport Team


cdef Estimator* open_sample(const Settings* settings, Team* team) noexcept nogil
cdef Estimator* open_approximate(const Settings* settings, Team* team) noexcept nogil
