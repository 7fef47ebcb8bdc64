"""Making one study match its table: prepared out of sight first, and then published."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any

from annotate.domain.errors import Conflict
from annotate.domain.evidence.evidence_jobs import start_evidence
from annotate.domain.people import accounts
from annotate.domain.projects.datasets import PreparedDataset, Run
from annotate.domain.projects.parsing import at
from annotate.domain.projects.studies import Imports, design_from, restore, settle, stage_imports
from annotate.domain.projects.tables import StudyKeys
from annotate.domain.staging import publish
from annotate.domain.studies.design import Design
from annotate.domain.studies.history import dropped_names
from annotate.domain.studies.lifecycle import described_design, name_taken, staged_study
from annotate.domain.studies.overlap import shared_items_notes
from annotate.domain.studies.replanning import plan_again
from annotate.domain.studies.stages import Target
from annotate.domain.studies.updates import Edit, Update, staged_update
from annotate.models import Study
from annotate.protocols import protocol_named
from evalsuite.errors import Refusal


@dataclass
class PreparedStudy:
    key: str
    name: str
    language: str
    table: StudyKeys
    dataset: PreparedDataset
    row: Study
    imports: Imports
    # The keys that are settled when it is published, and those that have been taken out of its table.
    later: set[str]
    removed: set[str] = field(default_factory=set)
    # What was done to a new study while it was out of sight. None for one that exists, which has an update instead.
    done: list[str] | None = None
    update: Update | None = None


def prepare_study(
    run: Run,
    key: str,
    name: str,
    language: str,
    table: StudyKeys,
    dataset: PreparedDataset,
    row: Study | None,
    pilots: dict[str, Study] | None = None,
    last: dict[str, Any] | None = None,
) -> PreparedStudy:
    """Without a row, a new study is made. `last` is what the project noted of it when it was last applied."""
    if table.owner is not None and run.account is not None:
        raise Refusal("Only a command on the server can give a study to another account.", key="owner")
    design, keys, pending = design_from(run, table, language), table.model_fields_set, dataset.pending
    if row is None:
        owner = run.owner or dataset.row.owner
        row = run.stack.enter_context(staged_study(name, dataset.row, design, owner, pending, pilots))
        done = list(restore(run, row, table, pending))
        imports = stage_imports(run, row, table, language, Target.of(row), dataset)
        later = keys & {"judgements", "judges", "state"} if dataset.replaced else set()
        done += settle(run, row, table, language, keys - later, imports)
        return PreparedStudy(key, name, language, table, dataset, row, imports, later, done=done)
    if run.account not in (None, row.owner):
        raise name_taken(name)
    if row.dataset_id != dataset.row.pk:
        cause = f"The study {name!r} is on {row.dataset.name!r}. For another dataset, give the study a new name."
        raise Conflict(cause, key="dataset")
    list(restore(run, row, table, ()))
    removed = set((last or {}).get("keys", ())) - keys
    edit = _edit(row, design, keys | removed | {"language"}, dataset, last or {})
    update = run.stack.enter_context(staged_update(row, edit, pending, pilots))
    imports = stage_imports(run, row, table, language, update.target, dataset)
    return PreparedStudy(key, name, language, table, dataset, row, imports, keys, removed, update=update)


def _edit(study: Study, design: Design, keys: set[str], dataset: PreparedDataset, last: dict[str, Any]) -> Edit:
    """A key that was taken out since the `last` time goes back to its default. One that was never there is left."""

    def edit(present: Design) -> Design:
        kept = {each.name: getattr(present, each.name) for each in fields(Design) if each.name not in keys}
        if "systems" in kept:
            kept["systems"] = _following_files(study, dataset, kept["systems"], last)
        if design.protocol != present.protocol and "protocol" in keys:
            kept = {key: value for key, value in kept.items() if key not in ("criteria", "options", "per_item")}
        return replace(design, **kept)

    return edit


def systems_in_files(study: Study, dataset: PreparedDataset) -> list[str]:
    shown = protocol_named(study.protocol).text_language(study.language, study.dataset.source_language)
    return sorted(name for language, name in dataset.found if language == shown)


def _following_files(study: Study, dataset: PreparedDataset, present: list[str], last: dict[str, Any]) -> list[str]:
    """A file of outputs that has come brings its system, and one that has gone takes it out."""
    now, then = systems_in_files(study, dataset), last.get("systems")
    if then is None:
        # The file meets this study for the first time, and must not undo what was dropped by hand.
        return list(dict.fromkeys([*present, *(name for name in now if name not in dropped_names(study))]))
    gone = set(then) - set(now) if dataset.found else set()
    come = [name for name in now if name not in (*then, *present)]
    return [name for name in (*present, *come) if name not in gone]


def match_study(run: Run, prepared: PreparedStudy) -> Iterator[str]:
    """Call it in the transaction that makes all the project's changes."""
    study, name, table = prepared.row, prepared.name, prepared.table
    if prepared.update is None:
        if not publish(study, name):
            raise name_taken(name)
        # A release's screens were made for its own texts.
        if table.answers is None and study.systems.filter(pk__in=[each.pk for each, _ in prepared.dataset.replaced]):
            plan_again(study)
        start_evidence(study)
        run.warnings += [f"{name}: {note} To avoid that, give it exclude_from." for note in shared_items_notes(study)]
        yield f"Create the study {name}: {described_design(study)}"
        changes = list(prepared.done or ())
    else:
        if study.name != name:
            yield f"Rename the study {study.name} to {name}."
            publish(study, name)
        # What was taken out goes first, since the new design may not allow it.
        changes = list(settle(run, study, table, prepared.language, prepared.removed, prepared.imports))
        changes += prepared.update.publish()
    changes += settle(run, study, table, prepared.language, prepared.later, prepared.imports)
    yield from (f"In {name}, {change}." for change in changes)
    with at("owner"):
        if (owner := accounts.account_named(table.owner)) not in (None, study.owner):
            assert owner is not None
            accounts.give(owner, [], [study])
            yield f"Give {name} to {owner.username}."
