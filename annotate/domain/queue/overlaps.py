"""Items that show some of the same texts, as after a late system. Nobody is given one text twice."""

from collections import defaultdict

from django.db.models import QuerySet

from annotate.db.batches import batched
from annotate.db.table_rows import insert_rows
from annotate.models import Assignment, Item, ItemSummary


def _given(items: QuerySet[Item]) -> QuerySet[Assignment]:
    # One that has lapsed or was skipped can still be answered.
    return Assignment.objects.filter(item__in=items)


def items_sharing(study_id: int, item_id: int) -> QuerySet[Item]:
    return Item.objects.filter(study=study_id, overlaps=True, query__items=item_id)


def new_texts(items: QuerySet[Item], member_id: int, summary_ids: list[int]) -> list[int]:
    given = _given(items).filter(member=member_id).values_list("summary_ids", flat=True)
    return sorted(set(summary_ids).difference(*given))


def close_overlapping(items: QuerySet[Item]) -> None:
    """Close each of them to the people who could not fill a place on it.

    It has nothing new for them, or it needs a text that they were given elsewhere and left unanswered.
    """
    given: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    own, abandoned, shown = set(), defaultdict(set), defaultdict(set)
    for query_id, item_id, member_id, state, summary_ids in _given(items).values_list(
        "item__query", "item", "member", "state", "summary_ids"
    ):
        given[query_id][member_id].update(summary_ids)
        own.add((item_id, member_id))
        if state in (Assignment.State.LAPSED, Assignment.State.SKIPPED):
            abandoned[member_id].update(summary_ids)
    for item_id, summary_id in ItemSummary.objects.filter(item__in=items, hidden=False).values_list("item", "summary"):
        shown[item_id].add(summary_id)
    rows = set()
    for item_id, query_id, late in items.values_list("pk", "query", "late"):
        needed = shown[item_id].intersection(late or shown[item_id])
        rows |= {
            (item_id, member_id)
            for member_id, had in given[query_id].items()
            if (item_id, member_id) not in own and (needed <= had or needed & abandoned[member_id])
        }
    closed = Item.closed_to.through
    stored = {row[1:]: row[0] for row in closed.objects.filter(item__in=items).values_list("pk", "item", "member")}
    reopened = [pk for row, pk in stored.items() if row not in rows]
    for batch in batched(reopened):
        closed.objects.filter(pk__in=batch).delete()
    insert_rows(closed, ["item_id", "member_id"], sorted(rows - stored.keys()))
