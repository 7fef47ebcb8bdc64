"""How many annotators a running study's items get."""

from django.db.models import Case, Exists, OuterRef, When

from annotate.db.batches import batched
from annotate.domain.queue.follow_ups import plan_follow_ups
from annotate.domain.queue.quotas import recount_quotas
from annotate.domain.studies import history
from annotate.domain.studies.sampling import spread_second_opinions
from annotate.domain.study_lock import lock_study
from annotate.models import Item, ItemSummary, Study
from annotate.protocols import protocol_named


def set_per_item(study: Study, per_item: int) -> None:
    """Answers beyond a lower number are kept, and count."""
    with lock_study(study):
        history.record(study, history.Kind.PER_ITEM, before=study.per_item, after=per_item)
        study.per_item = per_item
        study.save(update_fields=["per_item"])
        settle_queue(study)


def settle_queue(study: Study) -> None:
    """Give each item the places that the design has for it now: none, if its systems have been dropped."""
    sample = study.items.filter(kind=Item.Kind.SAMPLE, completes=None)
    shown, fewest = (
        ItemSummary.objects.filter(item=OuterRef("pk"), hidden=False),
        protocol_named(study.protocol).fewest_systems,
    )
    too_few = [When(~Exists(shown[fewest - 1 :]), then=0)] if fewest else []
    wanted = Case(*too_few, When(second_opinion=True, then=study.per_item + 1), default=study.per_item)
    sample.exclude(wanted=wanted).update(wanted=wanted)
    own_screens = sample.exclude(late=[])
    dropped = set(ItemSummary.objects.filter(item__in=own_screens, hidden=True).values_list("item", "summary"))
    idle = [pk for pk, late in own_screens.values_list("pk", "late") if all((pk, each) in dropped for each in late)]
    for batch in batched(idle):
        Item.objects.filter(pk__in=batch).update(wanted=0)
    spread_second_opinions(study)
    recount_quotas(study)
    plan_follow_ups(study, list(sample.filter(handed_out__gt=0).values_list("pk", flat=True)))
