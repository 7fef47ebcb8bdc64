"""How many answers each item still wants."""

from collections import defaultdict
from itertools import chain

from django.db.models import BigIntegerField, Count, F, Min, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotate.db.batches import batched
from annotate.domain.queue.overlaps import close_overlapping, items_sharing
from annotate.models import Assignment, Item, ItemSummary, Member, Study
from annotate.models.people import takes_a_place

COUNTING = (Assignment.State.HELD, Assignment.State.SUBMITTED)


def recount_quotas(study: Study) -> None:
    recount_items(study.pk, study.items.all())


def recount_items(study_id: int, items: QuerySet[Item]) -> None:
    """Count again after answers or leases were given up, and send everyone back to the first item that reopened."""
    _count_free(study_id, items)
    # With no OR, for which PostgreSQL would read the whole table. Those of another study are still staged.
    firsts = items.values(first=Coalesce("completes", "pk", output_field=BigIntegerField()))
    catch_ups = Item.objects.filter(completes__in=firsts, study=F("completes__study"))
    if _resize(catch_ups):
        _count_free(study_id, catch_ups)


def _count_free(study_id: int, items: QuerySet[Item]) -> None:
    taken = (
        Assignment.objects.filter(takes_a_place("member"), item=OuterRef("pk"), state__in=COUNTING)
        .values("item")
        .annotate(count=Count("pk"))
        .values("count")
    )
    free = F("wanted") - Coalesce(Subquery(taken), 0)
    items.exclude(free=free).update(free=free)
    first = items.filter(free__gt=0, reserved_for=None).aggregate(position=Min("position"))["position"]
    if first is not None:
        Member.objects.filter(study_id=study_id, queue_cursor__gt=first).update(queue_cursor=first)


def _resize(catch_ups: QuerySet[Item]) -> bool:
    """A catch-up wants the answers that its late texts get neither on the item that it completes nor on another.

    False if there is none.
    """
    fields = "pk", "late", "wanted", "completes", "completes__wanted", "completes__free"
    if not (items := list(catch_ups.values_list(*fields))):
        return False
    placed = Assignment.objects.filter(takes_a_place("member"), state__in=COUNTING)
    placed_rows = placed.values_list("item", "item__completes", "member", "summary_ids")
    shown: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    own = set()
    for item_id, completes, member_id, ids in chain(
        placed_rows.filter(item__in=catch_ups), placed_rows.filter(item__in=catch_ups.values("completes"))
    ):
        shown[completes or item_id][member_id].update(ids)
        own.add((item_id, member_id))
    judged = set(ItemSummary.objects.filter(item__in=catch_ups, hidden=False).values_list("item", "summary"))
    resized = defaultdict(list)
    for item_id, all_late, before, first, first_wanted, first_free in items:
        late = {pk for pk in all_late if (item_id, pk) in judged}
        elsewhere = sum(late <= had and (item_id, member_id) not in own for member_id, had in shown[first].items())
        if (wanted := max(0, first_wanted - elsewhere - max(first_free, 0)) if late else 0) != before:
            resized[wanted].append(item_id)
    for wanted, item_ids in resized.items():
        for batch in batched(item_ids):
            Item.objects.filter(pk__in=batch).update(wanted=wanted)
    return True


def release(study_id: int, held: QuerySet[Assignment], state: Assignment.State = Assignment.State.LAPSED) -> None:
    overlaps = dict(held.values_list("item_id", "item__overlaps"))
    held.update(state=state)
    recount_items(study_id, Item.objects.filter(pk__in=overlaps))
    for item_id in filter(overlaps.get, overlaps):
        close_overlapping(items_sharing(study_id, item_id))
