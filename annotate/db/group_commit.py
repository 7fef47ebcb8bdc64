"""Requests that wait for the same lock share one transaction, and so one wait for the disk."""

import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from django.db import connection

from annotate.db.prepared import pipeline
from annotate.db.transactions import write_transaction
from evalsuite.errors import Refusal

Key = TypeVar("Key", bound=Hashable)
Locked = TypeVar("Locked")
T = TypeVar("T")


class GroupCommit(Generic[Key, Locked]):
    """The first to wait takes the lock, and does the work of all who have come by then.

    If any of it fails, none is kept, and each does their own work again alone. So an error is raised where it belongs.
    """

    def __init__(self, lock: Callable[[Key], Locked]) -> None:
        self.lock = lock
        self.changed = threading.Condition()
        self.waiting: dict[Key, dict[Future[Any], Callable[[Locked], Any]]] = {}
        self.busy: set[Key] = set()

    def run(self, key: Key, work: Callable[[Locked], T]) -> T:
        """Return once committed. The work may run on another thread, and twice, so it must change only the database."""
        if not connection.in_atomic_block and not (outcome := self._in_group(key, work)).cancelled():
            return outcome.result()
        with write_transaction(), pipeline():
            return work(self.lock(key))

    def _in_group(self, key: Key, work: Callable[[Locked], T]) -> Future[T]:
        outcome: Future[T] = Future()
        with self.changed:
            self.waiting.setdefault(key, {})[outcome] = work
            self.changed.wait_for(lambda: outcome.done() or key not in self.busy)
            if outcome.done():
                return outcome
            self.busy.add(key)
        try:
            self._commit(key)
        finally:
            with self.changed:
                self.busy.remove(key)
                self.changed.notify_all()
        return outcome

    def _take_waiting(self, key: Key) -> dict[Future[Any], Callable[[Locked], Any]]:
        with self.changed:
            return self.waiting.pop(key)

    def _commit(self, key: Key) -> None:
        group = {}
        try:
            with write_transaction(), pipeline():
                locked = self.lock(key)
                group = self._take_waiting(key)
                results = [work(locked) for work in group.values()]
        except BaseException as error:
            if len(group) > 1 and not isinstance(error, Refusal):
                # It may not come again. Only its kind, since its message may quote an answer.
                logging.getLogger(__name__).error("A shared transaction failed with %s.", type(error).__name__)
            # Without the lock there is no group yet, and the error is everyone's.
            for outcome in group or self._take_waiting(key):
                if len(group) > 1:
                    outcome.cancel()
                else:
                    outcome.set_exception(error)
        else:
            for outcome, result in zip(group, results, strict=True):
                outcome.set_result(result)
