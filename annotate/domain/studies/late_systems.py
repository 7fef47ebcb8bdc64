"""Adding systems to a running study, and dropping them. No answer is deleted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotate.db.batches import batched
from annotate.domain.evidence.evidence_jobs import start_evidence
from annotate.domain.quality.checks import set_checks, stage_checks
from annotate.domain.queue.overlaps import close_overlapping
from annotate.domain.shared_tasks.leaderboards import note_changed_systems
from annotate.domain.staging import trash_for
from annotate.domain.studies import history
from annotate.domain.studies.late_screens import Begun, plan_late
from annotate.domain.studies.sampling import (
    add_items,
    keys_in_order,
    move_to_queue,
    next_position,
    queue_queries,
    sampled_items,
    show_summaries,
    trash_items,
)
from annotate.domain.studies.screens import Screens
from annotate.domain.studies.sizing import settle_queue
from annotate.domain.studies.stages import Target, stage_for
from annotate.domain.study_lock import renew_content_version
from annotate.models import Assignment, Item, ItemSummary, Study, System
from annotate.protocols.values import Plan


class SystemsChange:
    """Planned while people work. The few queries that they are given meanwhile are planned again under the lock."""

    def __init__(self, study: Study, systems: Sequence[System], stage: Study, trash: Study) -> None:
        self.study, self.systems, self.stage, self.trash = study, systems, stage, trash
        present = list(study.systems.order_by("pk"))
        self.added = [system for system in systems if system not in present]
        self.dropped = [system for system in present if system not in systems]
        self.names = [system.name for system in self.added]
        # A study's assignments are made under its lock, so later ones have higher ids.
        self.last = study.assignments.aggregate(last=Max("pk", default=0))["last"]
        seen = _queries(study.assignments.filter(pk__lte=self.last))
        begun = sampled_items(study).filter(query__in=seen)
        self.screens = Screens(stage, begun)
        self.begun, late = plan_late(self.screens, begun, self.names)
        # What nobody has seen is planned afresh. It comes before the late items, on which a newcomer would see less.
        queue_queries(stage, keys_in_order(sampled_items(study).exclude(query__in=seen)), 0, self.screens)
        _queue_late(stage, late)
        if study.check_every:
            stage_checks(study, stage)

    def publish(self) -> None:
        """Under the study's lock. The caller checks that its design and content version have not changed."""
        study = self.study
        study.systems.set(self.systems)
        unseen = sampled_items(study).exclude(query__in=_queries(study.assignments.all()))
        trash_items(unseen, self.trash)
        since = _queries(study.assignments.filter(pk__gt=self.last))
        again, late = plan_late(self.screens, sampled_items(study).filter(query__in=since), self.names)
        outdated = {query.query_id for query in again}
        _join([query for query in self.begun if query.query_id not in outdated] + again)
        _hide_dropped(study)
        move_to_queue(study, sampled_items(self.stage).exclude(query__in=since))
        _queue_late(study, late)
        close_overlapping(study.items.filter(overlaps=True))
        settle_queue(study)
        # A check that showed other systems than the items around it would stand out, even if it is turned on later.
        study.items.filter(kind=Item.Kind.CHECK, reserved_for=None).update(study=self.trash)
        if study.check_every:
            self.stage.items.filter(kind=Item.Kind.CHECK).update(study=study)
            set_checks(study, study.check_every)
        for kind, changed in ((history.Kind.SYSTEM_ADDED, self.added), (history.Kind.SYSTEM_DROPPED, self.dropped)):
            for system in changed:
                history.record(study, kind, system)
        renew_content_version(study)
        note_changed_systems(study, bool(self.added), bool(self.dropped))
        start_evidence(study)


@contextmanager
def staged_systems(study: Study, target: Target) -> Iterator[SystemsChange]:
    with stage_for(study, target) as stage, trash_for(study) as trash:
        yield SystemsChange(study, target.systems, stage, trash)


def _queries(assignments: QuerySet[Assignment]) -> QuerySet[Assignment, Any]:
    return assignments.filter(item__kind=Item.Kind.SAMPLE).values("item__query")


def _queue_late(study: Study, late: list[tuple[Item, Plan]]) -> None:
    for position, (item, _) in enumerate(late, next_position(study)):
        item.study, item.position = study, position
    add_items(late)


def _join(begun: list[Begun]) -> None:
    show_summaries([row for query in begun for row in query.joined])
    overlapping = [pk for query in begun for pk in query.overlapping]
    for batch in batched(overlapping):
        Item.objects.filter(pk__in=batch, overlaps=False).update(overlaps=True)


def _hide_dropped(study: Study) -> None:
    """A dropped system's text is still shown while it stands for an identical one."""
    texts, active = ItemSummary.objects.filter(item__study=study, item__kind=Item.Kind.SAMPLE), study.systems.all()
    copies = ItemSummary.objects.filter(item=OuterRef("item"), same_as=OuterRef("summary"), summary__system__in=active)
    shown = Q(Q(summary__system__in=active) | Exists(copies), same_as=None)
    texts.filter(~shown, hidden=False).update(hidden=True)
    texts.filter(shown, hidden=True).update(hidden=False)
