"""Filters that live in a file: whose turn it is, and when changes are saved."""

import atexit
import errno
import functools
import multiprocessing.util
import os
import sys
import threading
import time
import traceback
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing.reduction import ForkingPickler
from types import TracebackType
from typing import Any, Self, TypeVar

from . import _core
from ._filter import Filter, unpickle
from ._settings import name_of

SECONDS_BETWEEN_TRIES = 0.02
SECONDS_BEFORE_WARNING = 1

Result = TypeVar("Result")
opened: "weakref.WeakValueDictionary[int, FileFilter]" = weakref.WeakValueDictionary()
opened_lock = threading.RLock()
program_failed = False
# The transactions that this thread or asyncio task is inside.
entered: ContextVar[tuple[object, ...]] = ContextVar("entered", default=())


def open_filters() -> list["FileFilter"]:
    with opened_lock:
        return [filter for filter in opened.values() if not filter.closed]


def take_turn(path: str, attempt: Callable[[], Result], wait: bool, polls: bool) -> Result:
    """Call `attempt` until it has the file's turn. Ctrl-C is heard between the calls."""
    thread, start, has_warned = threading.get_ident(), time.monotonic(), False
    if any(other._holder == thread and other._path == path for other in open_filters()):
        raise BlockingIOError(errno.EDEADLK, "this thread has the file already, and would wait for "
                              "itself; close the other filter, or end its transaction", path)
    while True:
        try:
            return attempt()
        except BlockingIOError:
            if not wait:
                raise
        if polls:
            time.sleep(SECONDS_BETWEEN_TRIES)
        if polls and not has_warned and time.monotonic() - start > SECONDS_BEFORE_WARNING:
            has_warned = True
            warnings.warn(f"waiting for {path}, which another writer has open; to let processes "
                          "share it, open it with shared=True in each", RuntimeWarning, 4)


def ends_well(error: BaseException | None) -> bool:
    return error is None or isinstance(error, SystemExit) and error.code in (None, 0)


@_core.give_key_methods
class FileFilter(Filter):
    """What open() gives: a filter whose changes are saved in its file."""

    __slots__ = ("_path", "_waits", "_holder", "_lock", "_origin", "_transaction")
    _path: str
    _waits: bool
    _holder: int | None  # the thread that took the file's turn, while this process has it
    _transaction: object  # a token for the one that is under way, or None
    _lock: threading.RLock
    _origin: "_core._Settings"

    def _note_loss(self, error: BaseException) -> None:
        error.add_note(f"The changes to {self._path} since its last sync or commit were not saved.")

    def rollback(self) -> None:
        """Drop the changes since the last sync. A writer that waits for the file may go first."""
        holder, self._holder = self._holder, None
        self._rollback()
        take_turn(self._path, self._begin, self._waits, not isinstance(self, SharedFilter))
        self._holder = holder

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Make the changes of a `with` block as one, which is saved only if the block ends well."""
        with self._lock:
            if self._transaction:
                raise ValueError("a transaction is under way already, and they do not nest")
            self._start()
            self._transaction, outer = object(), entered.get()
            entered.set((*outer, self._transaction))
            try:
                yield self
            except BaseException as error:
                self._end(error)
                raise
            else:
                self._end(None)
            finally:
                self._transaction = None
                entered.set(outer)

    def _check_task(self) -> None:
        if self._transaction and self._transaction not in entered.get():
            raise ValueError("another asyncio task has a transaction; do not await inside one")

    def _start(self) -> None:
        self._sync()

    def _end(self, error: BaseException | None) -> None:
        if error is None or ends_well(error):
            self._sync()
        else:
            self.rollback()
            self._note_loss(error)

    def close(self) -> None:
        if self._holder and not self.closed:
            self._sync_and_free()
        self._free()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and not ends_well(error) and self._holder and not self.closed:
            self._note_loss(error)
            self._free()
        self.close()

    def _finish(self, is_ending: bool) -> None:
        """Close it, since nobody else will. A transaction that has not ended is dropped."""
        if program_failed or isinstance(self, SharedFilter) or not self._holder:
            self._free()
        elif is_ending:
            self._close_at_exit()
        else:
            self.close()

    def __del__(self) -> None:
        # With no caller, it is being freed along with the SystemExit that ends the program.
        if not self.closed:
            self._finish(not sys._getframe().f_back and threading.get_ident() == MAIN_THREAD)


class SharedFilter(FileFilter):
    """A filter that processes share. Each change is a transaction, and each lookup is current."""

    __slots__ = ()

    def _start(self) -> None:
        take_turn(self._path, self._begin, self._waits, False)
        self._holder = threading.get_ident()

    def _end(self, error: BaseException | None) -> None:
        self._holder = None
        try:
            if ends_well(error):
                return self._commit()
        except BaseException as failure:
            error = failure
            raise
        finally:
            if error is not None and not ends_well(error) and not self.closed:
                self._note_loss(error)
                self._rollback()

    def _current(self) -> Filter:
        with self._lock:
            self._refresh()
        return self

    def sync(self) -> None:
        """In a transaction, save its changes so far. Any others are saved already."""
        with self._lock:
            if self._holder:
                self._sync()

    def rollback(self) -> None:
        """In a transaction, drop its changes so far. Others may have a turn before it goes on."""
        with self._lock:
            if self._holder:
                super().rollback()

    def close(self) -> None:
        with self._lock:
            self._free()

    @property
    def read_only(self) -> bool:  # type: ignore[override]
        return False

    def __reduce__(self) -> tuple[Callable[..., Filter], tuple[Any, ...]]:
        return open_file, (self._path, 0, 0, self._origin, None, self._waits, True)


def in_transaction(change: Callable[..., Result]) -> Callable[..., Result]:
    @functools.wraps(change)
    def method(self: SharedFilter, *arguments: object, **keywords: object) -> Result:
        # Holding two filters' locks at once could make two threads wait for each other.
        arguments = tuple(other.copy() if isinstance(other, SharedFilter) else other
                          for other in arguments)
        with self._lock:
            self._check_task()
            if self._holder:
                return change(self, *arguments, **keywords)
            self._start()
            try:
                result = change(self, *arguments, **keywords)
            except BaseException as error:
                vars(error).pop("answers", None)
                self._end(error)
                raise
            self._end(None)
            return result
    return method


def refreshed(lookup: Callable[..., Result]) -> Callable[..., Result]:
    """The lock keeps it from seeing the changes of another thread's transaction."""
    @functools.wraps(lookup)
    def method(self: SharedFilter, *arguments: object, **keywords: object) -> Result:
        if keywords.get("times") is not None:
            return in_transaction(lookup)(self, *arguments, **keywords)
        with self._lock:
            self._check_task()
            self._refresh()
            return lookup(self, *arguments, **keywords)
    return method


for _name in ("add remove update add_many remove_many clear merge overlay set_time "
              "set_window").split():
    setattr(SharedFilter, _name, in_transaction(getattr(Filter, _name)))
for _name in "__contains__ __len__ contains_many to_bytes save copy seal".split():
    setattr(SharedFilter, _name, refreshed(getattr(Filter, _name)))


def open_file(path: str | bytes, n: float, rate: float, chosen: "_core._Settings",
              unix_time: bool | None, wait: bool, shared: bool) -> FileFilter:
    real_path = os.fsdecode(os.path.realpath(path))
    kind = SharedFilter if shared else FileFilter
    filter = take_turn(real_path,
                       lambda: _core.open(kind, chosen, n, rate, 0, name_of(path), 0, path), wait,
                       not shared)
    filter._path, filter._waits, filter._origin = real_path, wait, chosen
    filter._lock, filter._holder, filter._transaction = threading.RLock(), None, None
    if filter.window and unix_time is not None and filter.unix_time != unix_time:
        filter._free()
        raise ValueError(f"{real_path}: its window " + (
            "counts its own time; pass unix_time=False" if unix_time
            else "follows the clock, so it does not take unix_time=False"))
    if shared:
        filter._commit()
    else:
        filter._holder = threading.get_ident()
    with opened_lock:
        watch_worker()
        opened[id(filter)] = filter
    return filter


def handed_over(data: bytes, hash_name: str, chosen: dict[str, Any]) -> Filter:
    """A pool's worker may ask its copy of a sole writer's filter, but not change it."""
    copy = unpickle(data, hash_name, chosen)
    copy._disown()
    return copy


@functools.cache
def watch_worker() -> None:
    """A worker of multiprocessing ends without the usual hooks, and has its own."""
    def finish() -> None:
        global program_failed
        program_failed |= not ends_well(sys.exception())
        finish_all()

    if multiprocessing.parent_process():
        multiprocessing.util.Finalize(None, finish, exitpriority=0)


def leave_turns_to_parent() -> None:
    global MAIN_THREAD, opened_lock
    MAIN_THREAD, opened_lock = threading.get_ident(), threading.RLock()
    watch_worker.cache_clear()
    for filter in open_filters():
        filter._lock, filter._holder, filter._transaction = threading.RLock(), None, None
        if not isinstance(filter, SharedFilter):
            filter._disown()


def note_failure(kind: type[BaseException], error: BaseException,
                 trace: TracebackType | None) -> None:
    global program_failed
    # A prompt shows exceptions too, and so may a framework, and then the program goes on.
    if not (hasattr(sys, "ps1") or sys.flags.inspect or sys._getframe().f_back):
        program_failed = True
        for filter in open_filters():
            if filter._holder:
                filter._note_loss(error)
    earlier_hook(kind, error, trace)


def finish_all() -> None:
    """A filter that a daemon thread still holds is never freed, and so would not be synced."""
    for filter in open_filters():
        try:
            filter._finish(not sys._getframe().f_back)
        except OSError:
            traceback.print_exc()


MAIN_THREAD = threading.main_thread().ident
earlier_hook, sys.excepthook = sys.excepthook, note_failure
os.register_at_fork(after_in_child=leave_turns_to_parent)
atexit.register(finish_all)
ForkingPickler.register(FileFilter, lambda filter: (handed_over, filter.__reduce__()[1]))
