from faultropy._core.census cimport Census, Share
from faultropy._core.threads cimport Team


cdef void sweep_grid(const Census* census, Team* team, Share* share) noexcept nogil
