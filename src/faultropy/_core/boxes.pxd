from faultropy._core.census cimport Census


cdef bint count_matches(Census* census) noexcept nogil
