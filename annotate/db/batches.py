"""Writing many rows so that no other writer waits for more than a moment."""

import gc
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import TypeVar

from django.db import connection

from annotate.db.transactions import write_transaction

T = TypeVar("T")
SECONDS_A_BATCH = 0.004
FIRST_BATCH, SMALLEST_BATCH, LARGEST_BATCH = 16, 4, 500


def write_in_batches(
    rows: Iterable[T],
    write: Callable[[list[T]], object],
    transaction: Callable[[], AbstractContextManager[object]] = write_transaction,
) -> None:
    """Commit each batch by itself. Rows differ a thousandfold in size, so a batch's size follows the time it took."""
    rows, size = iter(rows), FIRST_BATCH
    while batch := list(islice(rows, size)):
        with without_garbage_collection(), transaction():
            began = time.perf_counter()
            write(batch)
            fitting = round(size * SECONDS_A_BATCH / (time.perf_counter() - began))
        size = max(SMALLEST_BATCH, min(fitting, 2 * size, LARGEST_BATCH))
        if not connection.in_atomic_block:
            # Whoever waits for the lock must wake before it is taken again.
            time.sleep(0.0005)


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """With a dataset in memory, one full collection takes as long as twenty batches."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
