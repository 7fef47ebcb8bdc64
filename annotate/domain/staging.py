"""Storing many rows, all or nothing, without one long transaction: write them out of sight, and then publish."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from django.db import Error, IntegrityError
from django.db.models import QuerySet

from annotate.db.batches import write_in_batches
from annotate.db.locks import named_lock
from annotate.db.transactions import write_transaction
from annotate.models import Dataset, Study, Summary
from annotate.models.model_runs import JudgeAnswer
from annotate.models.staging import STAGED

Row = TypeVar("Row", Dataset, Study)
STAGING = "staging"
# PostgreSQL grants a connection the lock that it shares with nobody else, so its own rows would seem abandoned.
_staging = ContextVar("staging", default=False)


@contextmanager
def staged(row: Row) -> Iterator[Row]:
    """Save a new row under a hidden name. Unless it is published, it goes at the end with all that hangs on it."""
    discard_abandoned()
    row.name = hidden = _hidden_name()
    with named_lock(STAGING, shared=True):
        with write_transaction():
            row.save()
        outer = _staging.set(True)
        try:
            yield row
        finally:
            _staging.reset(outer)
            # If the database has gone, the next import clears up.
            with suppress(Error):
                for left in type(row)._base_manager.filter(name=hidden):
                    _discard(left)


def trash_for(study: Study) -> AbstractContextManager[Study]:
    """A hidden study. Items and judges that are moved to it are gone at once, and deleted bit by bit at the end."""
    return staged(Study(dataset_id=study.dataset_id, sample_size=0, seed=0, per_item=1, hold_seconds=1))


def _hidden_name() -> str:
    return STAGED + secrets.token_hex(16)


@contextmanager
def removing(row: Dataset) -> Iterator[None]:
    """A transaction in which to refuse. If nothing does, the row is hidden at once, and then deleted bit by bit."""
    discard_abandoned()
    with named_lock(STAGING, shared=True):
        with write_transaction():
            yield
            Dataset.objects.filter(pk=row.pk).update(name=_hidden_name())
        _discard(row)


def publish(row: Dataset | Study, name: str, **fields: object) -> bool:
    """False if the name is taken."""
    try:
        with write_transaction():
            type(row)._base_manager.filter(pk=row.pk).update(name=name, **fields)
    except IntegrityError:
        return False
    row.refresh_from_db()
    return True


def discard_abandoned() -> None:
    """Remove what a process that was killed has left."""
    with named_lock(STAGING, patience=0) as alone:
        tables = (Study, Dataset) if alone and not _staging.get() else ()
        abandoned = [row for table in tables for row in table._base_manager.filter(name__startswith=STAGED)]
    for row in abandoned:
        _discard(row)


def _discard(row: Dataset | Study) -> None:
    if isinstance(row, Study):
        _delete(row.items.all())
        _delete(JudgeAnswer.objects.filter(judge__study=row))
    else:
        for rows in (Summary.objects.filter(system__dataset=row), row.queries.all(), row.conversations.all()):
            _delete(rows)
    with write_transaction():
        row.delete()


def _delete(rows: QuerySet) -> None:
    table = rows.model._base_manager
    write_in_batches(list(rows.values_list("pk", flat=True)), lambda pks: table.filter(pk__in=pks).only("pk").delete())
