"""The server's database connections, which are lent to one request at a time.

Django keeps one for each thread. The server ends idle threads, whose connections would then stay open.
"""

import selectors
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

# Without these, PostgreSQL keeps the locks of a server that has left the network for two hours.
KEEP_ALIVE = """SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 30000"""
# Or it would plan the search for the next item anew each time, while holding the study's lock.
KEEP_PLANS = "SET plan_cache_mode = force_generic_plan"

_idle: list[BaseDatabaseWrapper] = []


def set_up(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.file_identity = _file_identity()
    else:
        with connection.cursor() as cursor:
            cursor.execute(f"{KEEP_ALIVE}; {KEEP_PLANS}")


def borrow(**_: Any) -> None:
    """Give this thread an idle connection, so that there are never more than requests were served at once."""
    if not any(own.connection for own in connections.all(initialized_only=True)):
        with suppress(IndexError):
            connections[DEFAULT_DB_ALIAS] = _idle.pop()
    connection = connections[DEFAULT_DB_ALIAS]
    if not connection.allow_thread_sharing:
        connection.inc_thread_sharing()
    is_lost = _file_is_gone if connection.vendor == "sqlite" else _hung_up
    if connection.connection is not None and is_lost(connection):
        connection.close()


def give_back(**_: Any) -> None:
    for own in connections.all(initialized_only=True):
        del connections[own.alias]
        _idle.append(own)


def _file_identity() -> int | None:
    try:
        return (settings.HOME / settings.SQLITE_NAME).stat().st_ino
    except OSError:
        return None


def _file_is_gone(connection: Any) -> bool:
    """An open connection would go on writing to a deleted or replaced file, and the answers would be lost."""
    return _file_identity() != getattr(connection, "file_identity", 0)


def _hung_up(connection: Any) -> bool:
    """PostgreSQL says nothing on an idle connection, unless it is closing it."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.connection, selectors.EVENT_READ)
        return bool(selector.select(0))
