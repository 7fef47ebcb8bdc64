"""What a change has read can be outdated by another change, or by another part of the same project file."""

import pytest

from annotate.domain import backups
from annotate.domain.quality import checks
from annotate.domain.studies.importing import staged_import
from annotate.domain.studies.updates import revise_study
from annotate.models import ItemSummary, Study
from evalsuite.formats.files import InputFile
from tests.platform.changes.support import LATE, Judge, export_rows, running
from tests.platform.factories import SYSTEMS
from tests.platform.projects.support import Folder

pytestmark = pytest.mark.django_db

PROJECT = """name = "p"
    [datasets.d]
    file = "dialogues.jsonl"
    outputs = {file = "outputs/dialogues/{system}.{language}.jsonl", force = true}
    [studies.first]
    dataset = "d"
    """


def in_checks(study):
    pool = ItemSummary.objects.filter(item__study=study, item__kind="check", item__reserved_for=None)
    return set(pool.values_list("summary__system__name", flat=True))


def test_checks_that_were_off_during_a_change_of_systems_show_the_new_ones():
    study = running(items=8, sample="4", criteria="fluency")
    checks.set_checks(study, 2)
    checks.set_checks(study, 0)
    revise_study(study, add=[LATE], drop=[SYSTEMS[0]])
    checks.set_checks(study, 2)
    assert in_checks(study) == set(SYSTEMS[1:])


def test_checks_that_were_made_during_a_change_of_systems_show_the_new_ones(monkeypatch):
    study, real = running(items=8, sample="4", criteria="fluency"), checks._spoil_items

    def spoil_and_change(*given):
        spoilt = real(*given)
        monkeypatch.undo()
        revise_study(Study.objects.get(), add=[LATE], drop=[SYSTEMS[0]])
        return spoilt

    monkeypatch.setattr(checks, "_spoil_items", spoil_and_change)
    checks.set_checks(study, 2)
    assert in_checks(study) == set(SYSTEMS[1:])


def test_items_that_a_pilot_gives_up_are_drawn_in_the_same_application(tmp_path):
    folder = Folder(tmp_path)
    main = '[studies.main]\ndataset = "d"\nlanguage = "fr"\nsample = "all"\nexclude_from = ["first"]'
    folder.apply(f'{PROJECT}language = "fr"\nsample = "8"\n{main}')
    folder.edit('sample = "8"', 'sample = "2"')
    folder.apply()
    assert Study.objects.get(name="main").sample_size == 8
    assert folder.apply().changes == []


@pytest.mark.parametrize(("before", "after"), [("zh", "fr"), ("fr", "zh")])
def test_judgements_are_read_against_the_texts_of_a_new_language(before, after, tmp_path):
    folder = Folder(tmp_path)
    folder.apply(f'{PROJECT}protocol = "spans"\nlanguage = "{before}"')
    category = Study.objects.get().criteria.get(key="errors").options[0]
    rows = [
        f"{row['id']},{system},dan,{category},minor,0,2,{len(row['summary'])}\n"
        for system in folder.systems
        for row in folder.texts["dialogues", system, after][:2]
    ]
    folder.write("errors.csv", "item,system,annotator,category,severity,start,end,length\n" + "".join(rows))
    folder.apply(f'{PROJECT}protocol = "spans"\nlanguage = "{after}"\njudgements = "errors.csv"')
    assert len(export_rows(Study.objects.get())) == len(rows)
    assert set(ItemSummary.objects.values_list("summary__system__language", flat=True)) == {after}


def test_a_backup_does_not_count_the_judgements_of_an_unfinished_import():
    study = running()
    Judge(study, "ann").do(1)
    file = InputFile("scores.csv", f"item,system,annotator,overall\nid-0,{SYSTEMS[0]},dan,3\n".encode())
    with staged_import(study, file):
        assert backups._contents() == "1 dataset, 1 study and 3 judgements"
