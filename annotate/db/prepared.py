"""ORM queries that are compiled once. Building one costs ten times as much as running it, and every answer needs many.

A prepared function is called once, with placeholders for its arguments, so it cannot branch on their values.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from itertools import count
from typing import Any, Generic, NamedTuple, ParamSpec
from weakref import WeakSet

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, FloatField, IntegerField, Model, QuerySet
from django.db.models.sql import InsertQuery, Query, UpdateQuery
from pydantic_core import to_json

P = ParamSpec("P")
Rows = list[tuple[Any, ...]]
Statement = tuple[str, list[Any]]

# Inside `pipeline`, the writes that have not been sent yet.
_unsent: ContextVar[list[Statement] | None] = ContextVar("unsent", default=None)


class Placeholder(Expression):
    def __init__(self, position: int, annotation: Any) -> None:
        super().__init__({int: IntegerField, float: FloatField}.get(annotation, Field)())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Compiled(NamedTuple):
    # With the database's own marks for parameters.
    sql: str
    # Which argument fills each mark.
    positions: list[int]
    writes: bool
    convert: Callable[[Rows], Any] | None


def update(rows: QuerySet[Any], **values: Any) -> Query:
    """`rows.update(**values)`, for a prepared function to return."""
    query: Any = rows.query.chain(UpdateQuery)
    query.add_update_values(values)
    return query


def insert(row: Model) -> Query:
    """`row.save()` of a new row, for a prepared function to return. Defaults are taken once."""
    query: Any = InsertQuery(type(row))
    query.insert_values([field for field in row._meta.concrete_fields if not field.primary_key], [row])
    return query


class prepared(Generic[P]):
    """Decorates a function that returns a `values_list`, `update` or `insert`. A call gives the rows."""

    def __init__(self, build: Callable[P, QuerySet[Any, Any] | Query]) -> None:
        self.build: Callable[..., QuerySet[Any, Any] | Query] = build
        self.known_to: WeakSet[Any] = WeakSet()

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> Rows:
        """Arguments go by position."""
        connection = connections[DEFAULT_DB_ALIAS]
        connection.ensure_connection()
        connection.validate_no_broken_transaction()
        sql, positions, writes, convert = self.compiled
        if connection.queries_logged:
            connection.queries_log.append({"sql": sql, "time": "0"})
        if connection.vendor == "postgresql":
            sql = self._planned(connection)
        unsent = _unsent.get()
        statements = [] if unsent is None else unsent
        statements.append((sql, [_adapted(arguments[position], connection) for position in positions]))
        if writes and unsent is not None:
            return []
        rows = _send(connection, statements)
        return list(map(tuple, convert(rows))) if convert else rows

    def _planned(self, connection: Any) -> str:
        """PostgreSQL too takes longer to plan these than to run them, so each connection keeps its plan."""
        name = f"prepared_{id(self)}"
        if connection.connection not in self.known_to:
            _send(connection, [(f"PREPARE {name} AS {self.compiled.sql.replace('%', '%%')}", [])])
            self.known_to.add(connection.connection)
        return f"EXECUTE {name}({', '.join(['%s'] * len(self.compiled.positions))})"

    @cached_property
    def compiled(self) -> Compiled:
        parameters = inspect.signature(self.build).parameters.values()
        built = self.build(*(Placeholder(position, each.annotation) for position, each in enumerate(parameters)))
        compiler: Any = (built if isinstance(built, Query) else built.query).get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()[0] if isinstance(built, InsertQuery) else compiler.as_sql()
        marks = (f"{'$' if compiler.connection.vendor == 'postgresql' else '?'}{number}" for number in count(1))
        # Constants are written out, so that the planner can match them with partial indexes.
        quote = compiler.connection.schema_editor().quote_value
        converters = compiler.get_converters([column for column, *_ in compiler.select or ()])
        return Compiled(
            sql % tuple(next(marks) if isinstance(value, Placeholder) else quote(value) for value in values),
            [value.position for value in values if isinstance(value, Placeholder)],
            isinstance(built, Query),
            (lambda rows: compiler.apply_converters(rows, converters)) if converters else None,
        )


def _adapted(value: Any, connection: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return to_json(value).decode() if isinstance(value, (dict, list)) else value


def _send(connection: Any, statements: list[Statement]) -> Rows:
    """Run them in one round trip and empty the list. Returns the rows of the last.

    On the driver's own cursor, because Django's costs more than these statements do.
    """
    sql, values = "; ".join([sql for sql, _ in statements]), [value for _, own in statements for value in own]
    statements.clear()
    with connection.wrap_database_errors:
        cursor = connection.connection.cursor()
        cursor.execute(sql, values)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def pipeline() -> Iterator[None]:
    """Inside a transaction on PostgreSQL, prepared writes travel with the next statement, and so fail with it."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "postgresql":
        yield
        return
    unsent: list[Statement] = []

    def after_unsent(execute: Callable[..., Any], *arguments: Any) -> Any:
        if unsent:
            _send(connection, unsent)
        return execute(*arguments)

    token = _unsent.set(unsent)
    try:
        with connection.execute_wrapper(after_unsent):
            yield
    finally:
        _unsent.reset(token)
    if unsent:
        _send(connection, unsent)
