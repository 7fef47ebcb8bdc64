"""Creating and migrating the tables, whole or not at all, and by one process at a time."""

import pkgutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotate.db.home import replacing
from annotate.db.sql import execute, select
from annotate.db.transactions import write_transaction
from evalsuite.errors import Refusal
from evalsuite.version import __version__

Migrations = set[tuple[str, str]]
SCHEMA_LOCK = int.from_bytes(b"evals")


def shipped_migrations() -> Migrations:
    """Read from the files' names, because every command asks, and importing them is slow."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path) / "migrations")])
    }


def applied_migrations() -> Migrations:
    return set(MigrationRecorder(connection).applied_migrations())


def refuse_if_newer(migrations: Migrations, what: str) -> None:
    if unknown := migrations - shipped_migrations():
        raise Refusal(
            f"{what} was written by a newer release than this one, {__version__}: it has the migration "
            f"{'.'.join(min(unknown))}. Upgrade evalsuite. Nothing was changed."
        )


@contextmanager
def changing_schema() -> Iterator[None]:
    # SQLite can stop checking foreign keys only outside a transaction. Each migration checks them at its end.
    with connection.constraint_checks_disabled(), write_transaction():
        if connection.vendor == "postgresql":
            [(encoding,)] = select("SHOW server_encoding")
            if encoding != "UTF8":
                raise Refusal(
                    f"The database's encoding is {encoding}. Create one with `createdb -E UTF8 -T template0`."
                )
            execute("SELECT pg_advisory_xact_lock(%s)", SCHEMA_LOCK)
        yield


def migrate(wanted: Migrations) -> Apps:
    """Apply those of these migrations that are missing, and return the tables as they then are."""
    missing = wanted - applied_migrations()
    if missing == shipped_migrations():
        _create_tables()
    if applied_migrations() == shipped_migrations():
        return apps
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in everything if (step[0].app_label, step[0].name) in missing]
    return executor.migrate([], plan=plan).apps


def _create_tables() -> None:
    """Straight from the models. With no rows to carry, the migrations would take seconds to give the same tables."""
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    recorder.migration_qs.bulk_create(
        recorder.Migration(app=app, name=name) for app, name in sorted(shipped_migrations())
    )


def bring_up_to_date() -> None:
    if applied_migrations() == shipped_migrations():
        return
    with changing_schema():
        # Another process may have done it while this one waited.
        applied = applied_migrations()
        refuse_if_newer(applied, "The store")
        if applied and applied != shipped_migrations() and connection.vendor == "sqlite":
            _copy_sqlite_file()
        migrate(shipped_migrations())


def copies_before_upgrades() -> list[Path]:
    return list(settings.HOME.glob("before-*-????????-??????.sqlite3*"))


def _copy_sqlite_file() -> None:
    copy = settings.HOME / f"before-{__version__}-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    with (
        replacing(copy) as draft,
        closing(sqlite3.connect(connection.settings_dict["NAME"], uri=True)) as source,
        closing(sqlite3.connect(draft)) as target,
    ):
        source.backup(target)
    print(f"Upgrading the store. Until someone is erased, a copy of it as it was is in {copy}", file=sys.stderr)
