import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import Value
from django.db.models.functions import Concat
from django.utils import translation

from annotate.db.group_commit import GroupCommit
from annotate.db.prepared import insert, pipeline, prepared, update
from annotate.db.transactions import write_transaction
from annotate.models import Dataset, User

pytestmark = pytest.mark.django_db(transaction=True)


@prepared
def add_user(name: str):
    return insert(User(username=name))


@prepared
def mark_user(name: str):
    return update(User.objects.filter(username=name), password=Concat("password", Value("100%s ? $1")))


@prepared
def marks(name: str):
    return User.objects.filter(username=name).values_list("password")


def add(name):
    add_user(name.removesuffix(" again"))
    if name == "bad":
        raise ValueError(translation.get_language())
    if name == "orphan":
        # Foreign keys are checked only by the commit.
        Dataset.objects.create(name=name, owner_id=10**6)
    return name, threading.get_ident()


def in_one_group(names, failure=None):
    """The lock is first given only once everyone waits for it. Returns their futures."""
    gathered = threading.Event()

    def lock(key):
        while not gathered.is_set() and len(turns.waiting[key]) < len(names):
            time.sleep(0.01)
        gathered.set()
        if failure:
            raise failure

    def in_thread(name, language):
        try:
            with translation.override(language):
                return turns.run("study", lambda _: add(name))
        finally:
            connection.close()

    turns = GroupCommit(lock)
    with ThreadPoolExecutor(len(names)) as pool:
        return [pool.submit(in_thread, *pair) for pair in zip(names, ("fr", "uk", "en"), strict=True)]


def stored_names():
    return sorted(User.objects.values_list("username", flat=True))


def test_those_who_wait_together_share_a_transaction_and_keep_their_own_results():
    names, threads = zip(*(future.result() for future in in_one_group("abc")), strict=True)
    assert list(names) == stored_names() == ["a", "b", "c"]
    assert len(set(threads)) == 1


@pytest.mark.parametrize(
    ("name", "error"), [("bad", ValueError), ("orphan", IntegrityError), ("taken again", IntegrityError)]
)
def test_a_failure_reaches_its_own_caller_and_costs_the_others_nothing(name, error, caplog):
    User.objects.create(username="taken")
    first, failed, last = in_one_group(["first", name, "last"])
    assert (first.result()[0], type(failed.exception()), last.result()[0]) == ("first", error, "last")
    assert stored_names() == ["first", "last", "taken"]
    assert caplog.messages == [f"A shared transaction failed with {error.__name__}."]


def test_a_refusal_is_in_its_own_callers_language():
    assert [str(future.exception()) for future in in_one_group(["bad"] * 3)] == ["fr", "uk", "en"]


def test_nobody_is_told_of_success_when_the_lock_cannot_be_had():
    failure = OperationalError("gone")
    assert [future.exception() for future in in_one_group("abc", failure)] == [failure] * 3
    assert not User.objects.exists()


def test_writes_in_a_pipeline_keep_their_order_among_reads_and_savepoints():
    with write_transaction(), pipeline():
        add_user("a'; %s")
        mark_user("a'; %s")
        assert marks("a'; %s") == [("100%s ? $1",)]
        add_user("b")
        assert stored_names() == ["a'; %s", "b"]
        add_user("c")
        with transaction.atomic():
            add_user("undone")
            transaction.set_rollback(True)
        add_user("d")
    with pytest.raises(ValueError, match="en"), write_transaction(), pipeline():
        add("bad")
    assert marks("bad") == []
    assert stored_names() == ["a'; %s", "b", "c", "d"]
