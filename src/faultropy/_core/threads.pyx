"""Shares a nogil loop among Python threads, and lets Ctrl-C stop it.

Threads live for one loop only: a pool that outlived it would hang a forked child.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)

import threading

# Less work than this does not pay for starting a thread.
cdef double THREAD_NS = 2e5


cdef class Call:
    """The team of one call from Python. Pass `&call.team` to kernels, then call `finish`."""

    def __cinit__(self, int workers):
        self.team = Team(workers=workers, state=&self.state, call=<void*>self, listens=True, unchecked_ns=0)

    cdef int finish(self) except -1:
        """Raise whatever halted the kernels, apart from bad input, which the caller explains."""
        error, self.error = self.error, None
        if error is not None:
            raise error
        if self.state == OUT_OF_MEMORY:
            raise MemoryError("not enough memory for the kernel's scratch space")
        return 0


cdef void interrupt(Team* team, error) noexcept:
    (<Call>team.call).error = error
    team.state[0] = INTERRUPTED


cdef void listen(Team* team) noexcept nogil:
    team.unchecked_ns = 0
    with gil:
        try:
            PyErr_CheckSignals()
            # Only the main thread gets signals, so any other need not queue for the GIL again.
            team.listens = threading.get_ident() == threading.main_thread().ident
        except BaseException as error:
            interrupt(team, error)


cdef class Loop:
    """Hands out the spans of one loop to whichever thread is free."""

    cdef Team* team
    cdef Task task
    cdef void* context
    cdef Py_ssize_t count, grain, taken
    cdef double item_ns
    cdef PyThread_type_lock lock

    def __cinit__(self):
        self.lock = PyThread_allocate_lock()
        if self.lock == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    cdef void work(self, int slot) noexcept nogil:
        cdef Py_ssize_t start
        while not halted(self.team):
            PyThread_acquire_lock(self.lock, WAIT_LOCK)
            start = self.taken
            self.taken += self.grain
            PyThread_release_lock(self.lock)
            if start >= self.count:
                break
            self.task(self.context, start, min(start + self.grain, self.count), slot)
            if slot == 0:
                spend(self.team, self.grain * self.item_ns)

    cdef int run(self, int threads) except -1:
        helpers = [Helper(self, slot) for slot in range(1, threads)]
        try:
            started = [helper.start() for helper in helpers]
            with nogil:
                self.work(0)
            for thread in started:
                thread.join()
        except BaseException as error:
            interrupt(self.team, error)
        # Ctrl-C can land inside start or join. This wait cannot be cut short, so no helper is left
        # working on memory that the caller is about to free.
        for helper in helpers:
            (<Helper>helper).dismiss()
        return 0


cdef class Helper:
    """One more thread on a loop."""

    cdef Loop loop
    cdef int slot
    cdef bint dismissed
    cdef PyThread_type_lock busy

    def __cinit__(self, Loop loop, int slot):
        self.loop, self.slot = loop, slot
        self.busy = PyThread_allocate_lock()
        if self.busy == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.busy != NULL:
            PyThread_free_lock(self.busy)

    def start(self):
        thread = threading.Thread(target=self.work, name="faultropy")
        thread.start()
        return thread

    def work(self):
        with nogil:
            PyThread_acquire_lock(self.busy, WAIT_LOCK)
            if not self.dismissed:
                self.loop.work(self.slot)
            PyThread_release_lock(self.busy)

    cdef void dismiss(self) noexcept:
        with nogil:
            PyThread_acquire_lock(self.busy, WAIT_LOCK)
            self.dismissed = True
            PyThread_release_lock(self.busy)


cdef void spread_widely(
    Team* team, Task task, void* context, Py_ssize_t count, Py_ssize_t grain, double item_ns
) noexcept nogil:
    cdef Py_ssize_t start = 0, spans = (count + grain - 1) // grain
    cdef int threads = <int>min(<double>min(spans, team.workers), count * item_ns / THREAD_NS)
    if threads > 1:
        with gil:
            run_loop(team, task, context, count, grain, item_ns, threads)
        return
    while start < count:
        task(context, start, min(start + grain, count), 0)
        if spend(team, grain * item_ns):
            return
        start += grain


cdef void run_loop(
    Team* team, Task task, void* context, Py_ssize_t count, Py_ssize_t grain, double item_ns, int threads
) noexcept:
    cdef Loop loop
    try:
        loop = Loop()
        loop.team, loop.task, loop.context = team, task, context
        loop.count, loop.grain, loop.item_ns = count, grain, item_ns
        loop.run(threads)
    except BaseException as error:
        interrupt(team, error)
