"""A new store's tables are made from the models, and an older store's by migrations. They must be the same."""

import re
import subprocess
import sys

from tests.settings import cluster
from tests.stores import Store

POSTGRES = """
    SELECT table_name::text, concat_ws(' ', column_name, data_type, character_maximum_length, is_nullable,
        column_default, is_identity, collation_name) FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid > 0
        AND connamespace = 'public'::regnamespace
    UNION ALL SELECT tablename::text, indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT event_object_table::text, action_statement FROM information_schema.triggers"""
# Names that Django or PostgreSQL makes up, from what a table or column was called at the time.
MADE_UP_NAME = r"\w+_([0-9a-f]{8}(_like|_uniq)?|pkey|key)\b(?=\"? ON)"


def schema_of(store):
    """Each table's columns, constraints and indexes, in no order."""
    if store.database_url:
        parts = store.sql(POSTGRES)
    else:
        statements = store.sql("SELECT tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        parts = [(table, part) for table, sql in statements for part in parts_of(sql)]
    return {(table, re.sub(MADE_UP_NAME, "", part)) for table, part in parts}


def parts_of(statement):
    if not statement.startswith("CREATE TABLE"):
        return [statement]
    return re.split(r', (?="\w+" [a-zA-Z]|CONSTRAINT )', statement.partition("(")[2].removesuffix(")"))


def test_a_new_store_is_what_the_migrations_make(store, tmp_path):
    migrated = Store(tmp_path / "migrated", cluster and cluster.new_database())
    command = [sys.executable, "-m", "django", "migrate", "--settings", "annotate.config.settings"]
    subprocess.run(command, env=migrated.env, check=True, capture_output=True)
    schema = schema_of(store)
    # Django's own model and migration disagree on the width of this unused table's ids.
    assert {part for part in schema ^ schema_of(migrated) if part[0] != "auth_group_permissions"} == set()
    applied = "SELECT app, name FROM django_migrations ORDER BY app, name"
    assert store.sql(applied) == migrated.sql(applied)
    # Django's command fills two tables of its own, which nothing here reads.
    filled = {table for table in dict(schema) if migrated.count(table)} - {"sqlite_sequence"}
    assert filled == {"django_migrations", "django_content_type", "auth_permission"}
