"""Drawing more items for a study's sample, out of sight."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from annotate.domain.errors import Conflict
from annotate.domain.evidence.evidence_jobs import start_evidence
from annotate.domain.studies import history
from annotate.domain.studies.overlap import excluded_keys
from annotate.domain.studies.sampling import keys_of, move_to_queue, queue_sample, spread_second_opinions, used_items
from annotate.domain.studies.screens import Screens
from annotate.domain.studies.stages import Target, stage_for
from annotate.models import Item, Study
from evalsuite.planning.budget import spend_budget


@dataclass
class Enlargement:
    study: Study
    stage: Study
    excluded: set[str]

    def holds(self) -> bool:
        """Whether its items may still be drawn. The caller checks that the design has not changed."""
        used_since = used_items(self.study).exclude(kind=Item.Kind.SAMPLE).filter(query__items__study=self.stage)
        return excluded_keys(self.study) == self.excluded and not used_since.exists()

    def publish(self) -> int:
        """Under the study's lock. Return the number of queries added."""
        study, before = self.study, self.study.sample_size
        study.sample_size = self.stage.sample_size
        study.save(update_fields=["sample_size"])
        if move_to_queue(study, self.stage.items.all()):
            history.record(study, history.Kind.SAMPLE, before=before, after=study.sample_size)
            start_evidence(study)
        spread_second_opinions(study)
        return study.sample_size - before


@contextmanager
def staged_enlargement(study: Study, target: Target, screens: Screens | None = None) -> Iterator[Enlargement]:
    """`screens` are those of a change of systems that comes first."""
    before, after, budget = study.sample_size, int(target.design.sample), target.design.budget
    if after < before:
        raise Conflict(f"The sample has {before:,} items already. It can grow, and cannot shrink to {after:,}.")
    if budget and after > max(before, spend_budget(budget).items):
        raise Conflict(f"The budget of {budget:,} screens sets the size of the sample. Raise the budget instead.")
    with stage_for(study, target) as stage:
        excluded = excluded_keys(study)
        queue_sample(stage, keys_of(used_items(study)) | excluded, before, screens or Screens(stage, study.items.all()))
        yield Enlargement(study, stage, excluded)
