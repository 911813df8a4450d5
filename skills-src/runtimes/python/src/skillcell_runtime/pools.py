"""Thread and process pools that do each job as it is handed in."""

import concurrent.futures
import concurrent.futures.process
import concurrent.futures.thread
import multiprocessing
import multiprocessing.context
import multiprocessing.dummy
import multiprocessing.pool
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Self

from . import threads
from .patching import ignore, replace

type Job = Callable[..., Any]


class ThreadPoolExecutor(concurrent.futures.Executor):
    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Job | None = None,
        initargs: Iterable[object] = (),
    ) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        self._max_workers = max_workers or 1
        self._worker = threading.Thread(name=f"{thread_name_prefix or 'ThreadPoolExecutor-0'}_0")
        self._shutdown = False
        if initializer:
            self.submit(initializer, *initargs).result()

    def submit(self, fn: Job, /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        future: Future[Any] = Future()
        try:
            with threads.running_as(self._worker):
                future.set_result(fn(*args, **kwargs))
        except (Exception, SystemExit) as error:
            future.set_exception(error)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shutdown = True


class ProcessPoolExecutor(ThreadPoolExecutor):
    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: object = None,
        initializer: Job | None = None,
        initargs: Iterable[object] = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        super().__init__(max_workers, "", initializer, initargs)


class AsyncResult:
    def __init__(self, future: Future[Any], callback: Job | None = None, error_callback: Job | None = None) -> None:
        self.get = future.result
        self._error = future.exception()
        if self._error is None and callback:
            callback(future.result())
        elif self._error is not None and error_callback:
            error_callback(self._error)

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self._error is None

    wait = ignore


class Pool:
    def __init__(
        self,
        processes: int | None = None,
        initializer: Job | None = None,
        initargs: Iterable[object] = (),
        maxtasksperchild: int | None = None,
        context: object = None,
    ) -> None:
        self._executor = ThreadPoolExecutor(processes, "", initializer, initargs)

    def apply_async(
        self, func: Job, args: Iterable[object] = (), kwds: dict[str, object] | None = None, *then: Job, **named: Job
    ) -> AsyncResult:
        return AsyncResult(self._executor.submit(func, *args, **kwds or {}), *then, **named)

    def starmap_async(
        self, func: Job, iterable: Iterable[Any], chunksize: int | None = None, *then: Job, **named: Job
    ) -> AsyncResult:
        return self.apply_async(lambda: [func(*item) for item in iterable], (), None, *then, **named)

    def map_async(self, func: Job, iterable: Iterable[object], *rest: Any, **named: Any) -> AsyncResult:
        return self.starmap_async(func, zip(iterable), *rest, **named)

    def apply(self, func: Job, args: Iterable[object] = (), kwds: dict[str, object] | None = None) -> Any:
        return self.apply_async(func, args, kwds).get()

    def starmap(self, func: Job, iterable: Iterable[object], chunksize: int | None = None) -> Any:
        return self.starmap_async(func, iterable).get()

    def map(self, func: Job, iterable: Iterable[object], chunksize: int | None = None) -> Any:
        return self.map_async(func, iterable).get()

    def imap(self, func: Job, iterable: Iterable[object], chunksize: int = 1) -> Iterator[Any]:
        return self._executor.map(func, iterable)

    def close(self) -> None:
        self._executor.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    imap_unordered = imap
    terminate = close
    join = ignore


def install() -> None:
    for module in (concurrent.futures, concurrent.futures.thread):
        replace(module, ThreadPoolExecutor=ThreadPoolExecutor)
    for module in (concurrent.futures, concurrent.futures.process):
        replace(module, ProcessPoolExecutor=ProcessPoolExecutor)
    replace(multiprocessing.pool, Pool=Pool, ThreadPool=Pool)
    # The library's own thread-backed versions of the rest.
    names = ("Process", "Queue", "JoinableQueue", "Lock", "RLock", "Event", "Semaphore", "Condition", "Value", "Array")
    shared = {name: getattr(multiprocessing.dummy, name) for name in names} | {"SimpleQueue": queue.SimpleQueue}
    replace(multiprocessing, **shared)
    replace(multiprocessing.context.BaseContext, **{name: staticmethod(value) for name, value in shared.items()})
