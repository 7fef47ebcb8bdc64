"""Drawing a study's sample again under another design, which is possible until the first answer."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from annotate.domain.errors import Conflict
from annotate.domain.evidence.evidence_jobs import start_evidence
from annotate.domain.quality.checks import set_checks
from annotate.domain.quality.practice import expectations_of, set_practice
from annotate.domain.staging import staged, trash_for
from annotate.domain.studies import lifecycle
from annotate.domain.studies.design import columns_for
from annotate.domain.studies.overlap import check_exclusions, excluded_keys
from annotate.domain.studies.stages import Target
from annotate.models import Study


@dataclass
class Restart:
    study: Study
    target: Target
    # The field that calls for it.
    key: str
    stage: Study
    trash: Study
    excluded: set[str]

    def holds(self) -> bool:
        return excluded_keys(self.stage) == self.excluded

    def publish(self) -> None:
        """The study keeps its people, its crowd link, its practice round and its checks."""
        study, design, what = self.study, self.target.design, f"its {self.key}"
        with lifecycle.edit_unjudged_study(study, what):
            if study.judges.exists() and (design.protocol, design.language) != (study.protocol, study.language):
                raise Conflict(f"Model judges have answered in {study.name!r}, so {what} can no longer change.")
            expectations = expectations_of(study)
            lifecycle.clear_queue(study, self.trash)
            study.criteria.all().delete()
            study.members.update(queue_cursor=0)
            for name, value in (columns_for(design) | {"sample_size": self.stage.sample_size}).items():
                setattr(study, name, value)
            study.save()
            check_exclusions(study, {})
            study.systems.set(self.target.systems)
            self.stage.criteria.update(study=study)
            self.stage.items.update(study=study)
            start_evidence(study)
            if expectations:
                set_practice(study, expectations)
            if study.check_every:
                set_checks(study, study.check_every)


@contextmanager
def staged_restart(study: Study, target: Target, key: str, pilots: Mapping[str, Study]) -> Iterator[Restart]:
    lifecycle.check_unjudged(study, f"its {key}")
    with staged(Study(dataset=study.dataset, **columns_for(target.design))) as stage, trash_for(study) as trash:
        excluded = excluded_keys(stage, pilots)
        lifecycle.fill_study(stage, target.systems, target.design.criteria or (), pilots)
        yield Restart(study, target, key, stage, trash, excluded)
