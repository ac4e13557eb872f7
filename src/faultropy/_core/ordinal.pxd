from faultropy._core.estimator cimport Estimator, Settings
from faultropy._core.threads cimport Team


cdef Estimator* open_permutation(const Settings* settings, Team* team) noexcept nogil
cdef Estimator* open_weighted_permutation(const Settings* settings, Team* team) noexcept nogil
cdef Estimator* open_amplitude_aware_permutation(const Settings* settings, Team* team) noexcept nogil
