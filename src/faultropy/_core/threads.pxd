from libc.stdlib cimport calloc, free, malloc

cdef extern from *:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define want_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
    #else
    #define want_huge_pages(start, size)
    #endif
    """
    void want_huge_pages(void* start, size_t size) noexcept nogil
    ctypedef int SharedFlag "volatile int"

cdef enum:
    RUNNING = 0
    INTERRUPTED = 1
    OUT_OF_MEMORY = 2
    BAD_INPUT = 3

cdef enum:
    MOST_SPANS = 128

# The threads that one call may use. Kernels read `halted` and hand the rest to `spread`.
cdef struct Team:
    int workers
    SharedFlag* state
    void* call  # the Call that keeps what a signal handler raised; NULL when there is none
    bint listens  # whether this thread looks for Ctrl-C
    double unchecked_ns  # estimated work since it last looked

# Does items [start, stop). `slot` is below `workers`, and no two running tasks share one.
ctypedef void (*Task)(void* context, Py_ssize_t start, Py_ssize_t stop, int slot) noexcept nogil

# Scratch memory that only grows. Start it zeroed, and end with `release`.
cdef struct Buffer:
    void* block
    size_t size


cdef class Call:
    cdef Team team
    cdef SharedFlag state
    cdef object error
    cdef int finish(self) except -1


cdef void listen(Team* team) noexcept nogil
cdef void spread_widely(
    Team* team, Task task, void* context, Py_ssize_t count, Py_ssize_t grain, double item_ns
) noexcept nogil


cdef inline Team alone(SharedFlag* state) noexcept nogil:
    """A team of the calling thread only, which never takes the GIL."""
    return Team(workers=1, state=state, call=NULL, listens=False, unchecked_ns=0)


cdef inline Team member(const Team* team, int slot) noexcept nogil:
    """A one-thread team for work inside a task. It halts with `team`, and slot 0 hears Ctrl-C."""
    cdef bint listens = slot == 0 and team.listens
    return Team(workers=1, state=team.state, call=team.call, listens=listens, unchecked_ns=0)


cdef inline bint halted(const Team* team) noexcept nogil:
    return team.state[0] != RUNNING


cdef inline bint spend(Team* team, double ns) noexcept nogil:
    """Account for about `ns` of work, look for Ctrl-C when it is due, and say whether to stop."""
    team.unchecked_ns += ns
    if team.listens and team.unchecked_ns > 2e6:
        listen(team)
    return halted(team)


cdef inline bint spread(
    Team* team, Task task, void* context, Py_ssize_t count, Py_ssize_t grain, double item_ns
) noexcept nogil:
    """Run `task` over `count` items in spans of `grain`, and say whether the call was halted.

    The spans do not depend on the number of workers, so sums kept by span have the same bits for any.
    """
    if halted(team):
        return True
    if count > grain:
        spread_widely(team, task, context, count, grain, item_ns)
        return halted(team)
    task(context, 0, count, 0)
    return spend(team, count * item_ns)


cdef inline void* reserve(Team* team, Buffer* buffer, size_t size) noexcept nogil:
    """At least `size` bytes on a cache line; growing loses the contents. NULL halts the call."""
    if buffer.block == NULL or size > buffer.size:
        free(buffer.block)
        buffer.block = malloc(size + 64)
        buffer.size = size
        if buffer.block == NULL:
            team.state[0] = OUT_OF_MEMORY
            return NULL
        if size >= 4 << 20:  # as NumPy does: page faults and misses would cost more than the kernels
            want_huge_pages(<char*>buffer.block + (-<size_t>buffer.block & 4095), size - 4096)
    return <char*>buffer.block + (-<size_t>buffer.block & 63)


cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.block)
    buffer.block = NULL


cdef inline void* zeroed(Team* team, size_t size) noexcept nogil:
    """Cleared memory to give to `free`. NULL halts the call."""
    cdef void* block = calloc(1, size)
    if block == NULL:
        team.state[0] = OUT_OF_MEMORY
    return block


cdef inline Py_ssize_t long_grain(Py_ssize_t count) noexcept nogil:
    """The span for a cheap pass over `count` samples: there are at most MOST_SPANS of them."""
    return max(<Py_ssize_t>65536, (count + MOST_SPANS - 1) // MOST_SPANS)


cdef inline Py_ssize_t span_at(Py_ssize_t item, Py_ssize_t grain) noexcept nogil:
    return item // grain if item >= grain else 0  # on a short signal, the division would show
