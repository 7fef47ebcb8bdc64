"""Preparing a change to a study without its lock.

The work is done on a stage: a hidden study with the design that the real one will have. Under the lock, the change
checks that what it read still holds, and moves its rows across. If it does not hold, the work is done again.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from annotate.db.transactions import write_transaction
from annotate.domain.staging import staged
from annotate.domain.studies.criteria import store_criteria
from annotate.domain.studies.design import Design, about, columns_for, design_of
from annotate.models import Study, System


class Target(NamedTuple):
    """What a study is to become."""

    design: Design
    systems: Sequence[System]

    @classmethod
    def of(cls, study: Study) -> "Target":
        return cls(design_of(study), list(study.systems.order_by("pk")))

    @property
    def texts(self) -> set[tuple[int, int]]:
        """Equal only while the systems and their texts are."""
        return {(system.pk, system.revision) for system in self.systems}

    @property
    def subject(self) -> tuple[object, ...]:
        """What answers are about."""
        return self.design.protocol, self.design.language, self.design.criteria, self.texts


@contextmanager
def stage_for(study: Study, target: Target) -> Iterator[Study]:
    with staged(Study(dataset=study.dataset, **columns_for(target.design))) as stage:
        with write_transaction(), about("criteria"):
            stage.systems.set(target.systems)
            if target.design.criteria:
                store_criteria(stage, target.design.criteria)
        yield stage
