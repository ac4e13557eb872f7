from faultropy._core.estimator cimport Estimator, Settings
from faultropy._core.threads cimport Team


cdef Estimator* open_dispersion(const Settings* settings, Team* team) noexcept nogil
cdef Estimator* open_fluctuation_dispersion(const Settings* settings, Team* team) noexcept nogil
