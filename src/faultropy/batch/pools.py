"""The places where a `Runner` can work. Each yields ``attempt(item)`` for every item, in order."""

import gc
import signal
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing import connection, get_context
from typing import Any, TypeAlias

from faultropy.errors import InputError

Attempts: TypeAlias = Generator[tuple[Any, str | None], None, None]
Attempter: TypeAlias = Callable[[Any], tuple[Any, str | None]]

_SPAN_SECONDS = 0.02  # long enough to hide the cost of a message
_LONGEST_SPAN = 64
_SPANS_AHEAD = 16  # a worker; bounds the results that wait behind a slow item
_ROUND_ITEMS = 256  # a worker; the same bound for joblib, which never waits for its consumer
_CONNECT_SECONDS = 10
_CRASHED = "the process that was working on it died; it may be damaged, or too large for memory"


def on_forks(attempt: Attempter, items: Sequence[Any], workers: int) -> Attempts:
    """Work in forked processes, which inherit the items and are sent only ranges of positions.

    The standard pools do not fit: they hang or give up when one file crashes its worker, and their workers
    outlive a parent that is killed.
    """
    forks: list[_Fork] = []
    finished: dict[int, list[tuple[Any, str | None]]] = {}
    retries: deque[range] = deque()
    sent = yielded = 0
    size = 1
    try:
        while yielded < len(items):
            while len(forks) < workers:
                forks.append(_Fork(attempt, items, forks))
            for fork in forks:
                # With quick items a second span waits its turn, so that the worker never waits for us.
                while len(fork.spans) < (1 if size == 1 else 2):
                    if retries:
                        fork.send(retries.popleft())
                    elif sent < len(items) and len(finished) < _SPANS_AHEAD * workers:
                        span = range(sent, sent + max(1, min(size, (len(items) - sent) // (4 * workers))))
                        fork.send(span)
                        sent = span.stop
                    else:
                        break
            ready = connection.wait([fork.pipe for fork in forks], 0 if yielded in finished else None)
            for fork in [fork for fork in forks if fork.pipe in ready]:
                try:
                    results, seconds = fork.pipe.recv()
                except (EOFError, OSError):
                    forks.remove(fork)
                    fork.stop()
                    if fork.spans and len(fork.spans[0]) == 1:
                        finished[fork.spans.popleft().start] = [(None, _CRASHED)]
                    retries.extend(range(index, index + 1) for span in fork.spans for index in span)
                else:
                    finished[fork.spans.popleft().start] = results
                    size = max(1, min(int(_SPAN_SECONDS * len(results) / seconds), 2 * size, _LONGEST_SPAN))
            if not ready:
                results = finished.pop(yielded)
                yielded += len(results)
                yield from results
    finally:
        for fork in forks:
            fork.stop()


class _Fork:
    """A worker process, and the spans that it has been sent and has not answered."""

    def __init__(self, attempt: Attempter, items: Sequence[Any], siblings: list["_Fork"]) -> None:
        context = get_context("fork")
        self.spans: deque[range] = deque()
        self.pipe, far_end = context.Pipe()
        inherited = [fork.pipe for fork in (self, *siblings)]
        self.process = context.Process(target=_serve, args=(attempt, items, far_end, inherited), daemon=True)
        # The child keeps this mask for good: Ctrl-C is for the parent, which then ends its workers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.process.start()
        finally:
            far_end.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def send(self, span: range) -> None:
        self.spans.append(span)
        with suppress(ConnectionError):  # its death is dealt with when the answer is read
            self.pipe.send(span)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(attempt: Attempter, items: Sequence[Any], pipe: Any, inherited: list[Any]) -> None:
    gc.freeze()  # a collection would touch, and so copy, every inherited page
    for parents_end in inherited:  # once these are closed, the parent's death closes the pipe
        parents_end.close()
    with suppress(EOFError, ConnectionError):
        while True:
            span = pipe.recv()
            start = time.perf_counter()
            results = [attempt(items[index]) for index in span]
            pipe.send((results, time.perf_counter() - start))


def on_joblib(attempt: Attempter, items: Sequence[Any], workers: int, backend: Any) -> Attempts:
    """Work on a joblib backend."""
    from joblib import Parallel, delayed

    step = _ROUND_ITEMS * workers
    # With one job joblib would work here instead of on the backend.
    with Parallel(max(workers, 2), backend=backend, return_as="generator") as parallel:
        for start in range(0, len(items), step):
            # Dask's backend would store an unbound argument on one worker, and lose it with that worker.
            results = parallel(delayed(partial(attempt, item))() for item in items[start : start + step])
            try:
                for result in results:  # noqa: UP028 (yield from would close it before the filter below)
                    yield result
            finally:
                with warnings.catch_warnings(action="ignore"):  # joblib remarks on results left unread
                    results.close()


def on_dask(attempt: Attempter, items: Sequence[Any], address: str) -> Attempts:
    """Work on a Dask cluster, through joblib. Dask itself repeats the work of a worker that is lost."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'faultropy[dask]'") from None
    from joblib import parallel_config

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        with parallel_config("dask", client=client) as config:
            backend = config["backend"]
        backend.submit = partial(_submit_reporting_errors, backend.submit)
        try:
            yield from on_joblib(attempt, items, sum(client.nthreads().values()), backend)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        except (CancelledError, distributed.KilledWorker, ImportError, OSError) as error:
            raise InputError(f"the Dask cluster at {address} could not finish the job: {error}") from None


def _submit_reporting_errors(submit: Any, task: Any, callback: Any) -> Any:
    """Joblib's Dask backend would wait for ever on a task that the cluster itself has given up."""
    future = submit(task, callback)
    future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
    return future
