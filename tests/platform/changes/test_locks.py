"""Long changes are prepared without the lock. People work between their steps, and a kill leaves no half."""

import json
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from urllib.parse import urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from annotate.db import batches
from annotate.domain import staging
from annotate.domain.datasets.systems import add_system, delete_system
from annotate.domain.errors import Conflict
from annotate.domain.judges import importing as judge_files
from annotate.domain.judges.answers import remove_judge
from annotate.domain.people.members import erase, invite
from annotate.domain.projects.writing import change_study
from annotate.domain.quality.checks import set_checks
from annotate.domain.studies import importing, replanning
from annotate.domain.studies.design import design_of
from annotate.domain.studies.lifecycle import delete_study
from annotate.domain.studies.progress import progress_of
from annotate.domain.studies.updates import revise_study, staged_update, update_study
from annotate.jobs.models import UploadPart
from annotate.models import Assignment, Dataset, ItemSummary, Study, User
from annotate.views.model_runs import judges as judge_pages
from annotate.views.workspace import study_changes
from evalsuite.errors import InputError, Refusal
from evalsuite.formats.files import InputFile
from tests.platform.changes.support import LATE, Judge, answer_of, export_rows, panel, running
from tests.platform.factories import SYSTEMS, make_dataset, summary_text
from tests.platform.jobs import run_jobs
from tests.platform.projects.support import Folder, everything, no_evidence  # noqa: F401
from tests.platform.workspace.support import PASSWORD, at, signed_in, text_of

pytestmark = pytest.mark.django_db


def table(who, items, score=3, systems=SYSTEMS[:3]):
    rows = "".join(f"id-{number},{system},{who},{score}\n" for number in items for system in systems)
    return InputFile("scores.csv", f"item,system,annotator,overall\n{rows}".encode())


def with_late(design):
    return replace(design, systems=[*design.systems, LATE])


def scores_by_text(study):
    rows = export_rows(study)
    assert len({(row["item"], row["system"], row["annotator"]) for row in rows}) == len(rows)
    return Counter((row["item"], row["system"]) for row in rows)


@contextmanager
def values_by_transaction():
    """How many values each transaction sends. Rows that Python makes or deletes one by one show in that."""
    sizes, depth = Counter(), len(connection.savepoint_ids)

    def note(execute, sql, values, many, context):
        if outermost := connection.savepoint_ids[depth : depth + 1]:
            sizes[outermost[0]] += 1 + len(values or ())
        return execute(sql, values, many, context)

    with connection.execute_wrapper(note):
        yield sizes


def test_no_transaction_grows_with_the_dataset(monkeypatch, tmp_path):
    monkeypatch.setattr(batches, "LARGEST_BATCH", 4)
    monkeypatch.setattr(batches, "FIRST_BATCH", 4)

    def largest(items):
        study = running(f"s{items}", items, sample=str(items // 2))
        unjudged = running(f"u{items}", dataset=study.dataset)
        Judge(study, "ann").do(2)
        folder, everywhere = Folder(tmp_path), range(items)
        folder.write("people.csv", table("eve", everywhere, systems=SYSTEMS).data.decode())
        folder.write("judge.csv", table("gpt", everywhere, systems=SYSTEMS).data.decode())
        project = f"""name = "p{items}"
            [studies.{study.name}]
            dataset = "{study.dataset.name}"
            language = "fr"
            systems = {json.dumps(SYSTEMS)}
            sample = "all"
            judgements = "people.csv"
            judges = "judge.csv"
            """
        add_system(study.dataset, "spare", "fr", {f"id-{number}": "Rien." for number in everywhere})
        changes = {
            "add": lambda: revise_study(study, add=[LATE]),
            "drop": lambda: revise_study(study, drop=[LATE]),
            "import": lambda: importing.import_judgements(study, table("dan", everywhere)),
            "judge": lambda: judge_files.import_judges(study, table("llm", everywhere[1:])),
            "more of a judge": lambda: judge_files.import_judges(study, table("llm", everywhere)),
            "remove a judge": lambda: remove_judge(study.judges.get()),
            "try": lambda: folder.apply(project, "--dry-run"),
            "apply": folder.apply,
            "apply again": folder.apply,
            "start again": lambda: change_study(unjudged, {"seed": 7}),
            "delete a study": lambda: delete_study(unjudged),
            "delete a system": lambda: delete_system(study.dataset.systems.get(name="spare")),
        }
        found = {}
        for name, change in changes.items():
            with values_by_transaction() as sizes:
                change()
            found[name] = max(sizes.values())
        study.refresh_from_db()
        assert (study.sample_size, study.systems.count(), study.judges.get().answers.count()) == (items, 4, 4 * items)
        return found

    assert largest(40) == largest(16)
    assert (Study._base_manager.count(), Dataset._base_manager.count()) == (2, 2)


@pytest.mark.parametrize("checks", [0, 3])
def test_people_work_while_a_system_and_more_items_are_prepared(checks):
    study = running(items=8, sample="5", per_item=2, criteria="fluency")
    set_checks(study, checks)
    ann, bob, cy = panel(study)
    ann.do(1)
    with staged_update(study, lambda design: replace(with_late(design), sample="6")) as update:
        # One query that was begun is given again, and others for the first time.
        bob.do(2)
        ann.do(1)
        held = cy.next().json()
        assert len(held["summaries"]) == 3
        assert progress_of(study).wanted == 10
        assert update.publish() == [f"add the system {LATE}", "add 1 items to the sample"]
    assert cy.put(held, answer_of("c")(held)).status_code == 200
    for person in (ann, bob, cy) * 2:
        person.do()
    scores = scores_by_text(study)
    assert len(scores) == 6 * 4 and min(scores.values()) >= 2
    assert progress_of(study).percent == 100
    pool = ItemSummary.objects.filter(item__study=study, item__kind="check", item__reserved_for=None)
    assert pool.filter(summary__system__name=LATE).count() == 3 * bool(checks)


def test_a_change_that_was_overtaken_is_made_to_the_study_as_it_is():
    study = running(per_item=1)
    Judge(study, "ann").do(1)
    with staged_update(study, with_late) as update:
        revise_study(Study.objects.get(pk=study.pk), drop=[SYSTEMS[0]])
        update.publish()
    assert set(design_of(study).systems) == set(SYSTEMS[1:])
    shown = ItemSummary.objects.filter(item__study=study, hidden=False)
    assert set(shown.values_list("summary__system__name", flat=True)) == set(SYSTEMS[1:])


def test_a_change_to_a_study_that_was_deleted_meanwhile_is_refused():
    study = running(per_item=1)
    with staged_update(study, with_late) as update:
        delete_study(Study.objects.get(pk=study.pk))
        with pytest.raises(Refusal, match="has just been deleted"):
            update.publish()
    assert not Study._base_manager.exists()


def test_a_text_that_was_replaced_meanwhile_is_not_taken_for_a_copy():
    study = running(per_item=1)
    Judge(study, "ann").do(1)
    texts = dict(study.systems.get(name=SYSTEMS[0]).summaries.values_list("query__key", "text"))
    twin, _ = add_system(study.dataset, "twin", "fr", texts)
    with staged_update(study, lambda design: replace(design, systems=[*design.systems, "twin"])) as update:
        with pytest.raises(Conflict, match="being made or changed"):
            delete_system(twin)
        add_system(study.dataset, "twin", "fr", {key: summary_text(9, key) for key in texts}, replace=True)
        update.publish()
    assert twin.summaries.filter(showings__hidden=False).distinct().count() == 4
    assert not ItemSummary.objects.exclude(same_as=None).exists()


def test_a_first_answer_stops_a_new_draw():
    study = running()
    with staged_update(study, lambda design: replace(design, seed=5)) as update:
        Judge(study, "ann").do(1)
        with pytest.raises(Conflict, match="Judging has begun"):
            update.publish()
    assert len(export_rows(study)) == 3 and study.items.count() == 4


def test_imports_that_overlap_add_each_judgement_once():
    study = running()
    importing.import_judgements(study, table("dan", [0]))
    with importing.staged_import(study, table("dan", [0, 1, 2])) as staged:
        Judge(study, "ann").do(1)
        assert len(export_rows(study)) == 6
        importing.import_judgements(study, table("dan", [1]))
        assert staged.publish()[:2] == (3, 6)
    assert sum(scores_by_text(study).values()) == 12
    assert study.members.get(name="dan").answered == 3
    with importing.staged_import(study, table("dan", [3])) as staged:
        importing.import_judgements(study, table("dan", [3], score=5))
        with pytest.raises(InputError, match="never replaces"):
            staged.publish()
    with importing.staged_import(study, table("eve", [0])) as staged:
        invite(study, ["eve"])
        with pytest.raises(Conflict, match="'eve' already"):
            staged.publish()
    with importing.staged_import(study, table("dan", [0, 1], systems=SYSTEMS[:1])) as staged:
        erase(study.members.get(name="dan"))
        assert staged.publish()[:2] == (2, 0)
    assert Assignment.objects.count() == 3


def test_files_of_one_judge_that_overlap_lose_no_answer():
    study = running()
    judge_files.import_judges(study, table("llm", [0]))
    with judge_files.staged_import(study, table("llm", [1])) as publish:
        judge_files.import_judges(study, table("llm", [2]))
        publish()
    assert study.judges.get().answers.count() == 9


@pytest.mark.parametrize("overtaken", [False, True])
def test_replaced_texts_become_copies_and_cease_to_be(overtaken, monkeypatch):
    study = running(per_item=1)
    first, second = (
        dict(study.systems.get(name=name).summaries.values_list("query__key", "text")) for name in SYSTEMS[:2]
    )
    real = replanning.queue_queries

    def plan_and_change(*given):
        real(*given)
        monkeypatch.undo()
        revise_study(Study.objects.get(pk=study.pk), add=[LATE])

    if overtaken:
        monkeypatch.setattr(replanning, "queue_queries", plan_and_change)
    for texts, copies in ((second | {"id-1": first["id-1"]}, ["id-1"]), (second, [])):
        add_system(study.dataset, SYSTEMS[1], "fr", texts, replace=True)
        shown = ItemSummary.objects.filter(item__study=study)
        assert list(shown.exclude(same_as=None).values_list("item__query__key", flat=True)) == copies
        assert shown.count() == ItemSummary.objects.count() == 4 * (3 + overtaken)


@pytest.mark.parametrize("page", ["upload-judgements", "upload-judges"])
def test_a_large_table_is_added_by_a_job_whose_failure_researchers_do_not_see(page, monkeypatch):
    for view in (study_changes, judge_pages):
        monkeypatch.setattr(view, "LARGE_TABLE_BYTES", 10)
    owner = User.objects.create_user("owner", password=PASSWORD)
    study, browser, researcher = running(owner=owner), signed_in(owner), Client()
    researcher.post(urlsplit(invite(study, ["rae"], "researcher")[0].link).path, follow=True)

    def send(score):
        file = SimpleUploadedFile("scores.csv", table("Zbigniew", range(4), score).data)
        return text_of(browser.post(at(page, study.name), {"file": file, "confirm": ""}, follow=True))

    assert "Adding " in send(3)
    assert not export_rows(study)
    run_jobs()
    send(4)
    with pytest.raises(Refusal):
        run_jobs()
    assert [row["score"] for row in export_rows(study)] == [3] * 12
    for address in ("study-jobs", "judges", "results", "judgements"):
        assert " failed. " in text_of(browser.get(at(address, study.name)))
        reply = researcher.get(at(address, study.name))
        assert reply.status_code == 200 and " failed. " not in text_of(reply)
    assert not UploadPart.objects.exists()
    assert " failed. " not in send(3)


def test_a_study_made_with_replaced_texts_does_not_take_them_for_copies(tmp_path):
    folder = Folder(tmp_path)
    one, other = folder.systems[:2]
    path, own = f"outputs/dialogues/{other}.fr.jsonl", (tmp_path / f"outputs/dialogues/{other}.fr.jsonl").read_text()
    folder.write(path, (tmp_path / f"outputs/dialogues/{one}.fr.jsonl").read_text())
    datasets = """name = "p"
        [datasets.d]
        file = "dialogues.jsonl"
        outputs = {file = "outputs/dialogues/{system}.fr.jsonl", language = "fr", force = true}
        [studies.first]
        dataset = "d"
        language = "fr"
        """
    folder.apply(datasets)
    folder.write(path, own)
    folder.apply(f'{datasets}[studies.second]\ndataset = "d"\nlanguage = "fr"\nsample = "all"')
    copies = ItemSummary.objects.exclude(same_as=None).values_list("summary__text", "same_as__text")
    assert all(text == original for text, original in copies)
    assert ItemSummary.objects.filter(item__study__name="second", summary__system__name=other, hidden=False).exists()


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    "change",
    [
        lambda study: update_study(study, lambda design: replace(with_late(design), sample="all")),
        lambda study: importing.import_judgements(study, table("dan", range(4))),
        lambda study: judge_files.import_judges(study, table("llm", range(4))),
    ],
    ids=["design", "judgements", "judges"],
)
def test_a_kill_between_any_two_transactions_leaves_all_or_nothing(change, monkeypatch):
    study = running(dataset=make_dataset(items=4), sample="3", per_item=2)
    ann = Judge(study, "ann")
    ann.do(1)
    depth = len(connection.savepoint_ids)

    def seen():
        fresh = Study.objects.get()
        items = list(fresh.items.order_by("pk").values_list("pk", "wanted", "free", "summaries", "summaries__hidden"))
        return design_of(fresh), export_rows(fresh), items, fresh.members.count(), fresh.history.count()

    before, stored = seen(), everything()
    for survived in count():
        begun = count()

        def kill(execute, sql, *rest, begun=begun, survived=survived):
            if sql.startswith("SAVEPOINT") and len(connection.savepoint_ids) == depth and next(begun) >= survived:
                raise Killed
            return execute(sql, *rest)

        # Once it has struck, nothing more is written, not even to clear up.
        with connection.execute_wrapper(kill), pytest.raises(Killed):
            change(study)
        if (after := seen()) != before:
            break
        staging.discard_abandoned()
        assert everything() == stored
    assert survived > 3
    staging.discard_abandoned()
    assert seen() == after and Study._base_manager.count() == 1
    change(study)
    assert seen() == after
