"""What a million stored judgements do to a cycle, an export and a report."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.load import measure
from benchmarks.rating_study import STUDY, answer_to, create_study, fetch_and_submit, items, tokens
from tests.postgres import Cluster
from tests.stores import Store

ANSWERS = 1_000_000 // 28 + 1
ROUNDS, PEOPLE, CYCLES = 5, 3, 100


def fill(answers: int) -> None:
    """Answer through the domain, as the first three people. Runs in a process that has the store open."""
    from django.db import connection

    from annotate.db.sql import execute
    from annotate.domain.queue.answers import submit
    from annotate.domain.queue.assignments import claim
    from annotate.domain.queue.payloads import AssignmentRef, assignment_payload
    from annotate.models import Member

    # This is not timed, so it need not wait for the disk twice an answer. The servers that are timed do.
    execute("PRAGMA synchronous=OFF" if connection.vendor == "sqlite" else "SET synchronous_commit = off")
    members = list(Member.objects.order_by("pk").values_list("study_id", "pk")[:PEOPLE])
    for number in range(answers):
        member = members[number % PEOPLE]
        ref = claim(*member)
        assert isinstance(ref, AssignmentRef)
        submit(*member, ref.key, answer_to(assignment_payload(ref, "en")))


def cost(store: Store, *arguments: str) -> tuple[float, float]:
    """A command's seconds and peak MiB."""
    began = time.perf_counter()
    process = store.launch(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def run(database: str, empty: Store, full: Store) -> None:
    spare = ROUNDS * CYCLES + 100
    create_study(empty, items(spare))
    create_study(full, items(ANSWERS // PEOPLE + spare))
    people = {store: tokens(store, "person", PEOPLE) for store in (empty, full)}
    exports = []
    for answers in (ANSWERS // 10, ANSWERS - ANSWERS // 10):
        full.call("benchmarks.scale:fill", answers)
        exports.append(cost(full, "export", STUDY))
    with empty.serving(), full.serving():
        rounds = [
            [measure(store.port, fetch_and_submit, people[store], CYCLES).cycles_a_second for store in (empty, full)]
            for _ in range(ROUNDS)
        ]
    first, again = (cost(full, "report", STUDY, "--format", "json") for _ in range(2))
    print(f"{database}, {full.judgements():,} judgements")
    print(f"  A cycle costs {statistics.median(few / many for few, many in rounds):.2f} times an empty study's")
    print(f"  Export: {exports[1][0]:.0f} s and {exports[1][1]:.0f} MiB; a tenth takes {exports[0][1]:.0f} MiB")
    print(f"  Report: {first[0]:.0f} s and {first[1]:.0f} MiB; asked again, {again[0] / first[0]:.2f} of that time")
    sys.stdout.flush()


def main() -> None:
    cluster = Cluster(durable=True)
    try:
        for database in ("SQLite", "PostgreSQL"):
            with tempfile.TemporaryDirectory() as folder:
                urls = [cluster.new_database() if database == "PostgreSQL" else None for _ in range(2)]
                run(database, *(Store(Path(folder) / str(number), url) for number, url in enumerate(urls)))
    finally:
        cluster.remove()


if __name__ == "__main__":
    main()
