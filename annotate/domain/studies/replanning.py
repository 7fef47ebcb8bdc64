"""Planning a sample again after texts were replaced before the first answer, since others may now be identical."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from django.db.models import Count, Max

from annotate.domain.staging import trash_for
from annotate.domain.studies.sampling import keys_in_order, move_to_queue, queue_queries, sampled_items, trash_items
from annotate.domain.studies.screens import Screens
from annotate.domain.studies.sizing import settle_queue
from annotate.domain.studies.stages import Target, stage_for
from annotate.domain.study_lock import lock_study
from annotate.models import Study, System

# Each system's new texts, by query.
Replacements = Mapping[System, Mapping[str, str]]


def _extent(study: Study) -> dict[str, int]:
    return sampled_items(study).aggregate(Count("pk"), Max("pk"))


@contextmanager
def _staged_plan(study: Study, replacements: Replacements) -> Iterator[Callable[[], None]]:
    extent, target = _extent(study), Target.of(study)
    coming = {(system.pk, system.revision + (system in replacements)) for system in target.systems}
    with stage_for(study, target) as stage, trash_for(study) as trash:
        screens = Screens(stage)
        screens.replacing = {system.name: replacements[system] for system in target.systems if system in replacements}
        queue_queries(stage, keys_in_order(sampled_items(study)), 0, screens)

        def publish() -> None:
            with lock_study(study):
                now = Target.of(study)
                if (now.design, now.texts, _extent(study)) == (target.design, coming, extent):
                    trash_items(sampled_items(study), trash)
                    move_to_queue(study, stage.items.all())
                    settle_queue(study)
                else:
                    plan_again(study)

        yield publish


def plan_again(study: Study) -> None:
    """Under the lock, for a study that has no assignments."""
    with _staged_plan(study, {}) as publish:
        publish()


def _studies(systems: Sequence[System]) -> list[Study]:
    return list(Study.objects.filter(systems__in=systems).distinct().order_by("pk"))


@contextmanager
def staged_plans(replacements: Replacements) -> Iterator[Callable[[Sequence[System]], None]]:
    """Gives the function to call with the systems whose texts changed, in the transaction that changed them."""
    with ExitStack() as stack:
        ready = {study: stack.enter_context(_staged_plan(study, replacements)) for study in _studies([*replacements])}

        def publish(changed: Sequence[System]) -> None:
            for study in _studies(changed):
                ready.get(study, partial(plan_again, study))()

        yield publish
