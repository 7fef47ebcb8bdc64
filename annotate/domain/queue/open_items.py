"""Which items a member may be given. The arguments can be placeholders or references to an outer query."""

from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.lookups import Exact, IsNull

from annotate.models import Assignment, Item, Role


def own_assignment(member_id: Any, item: str = "pk") -> QuerySet[Assignment, Any]:
    # `+ 0`, and use as a scalar, make it a look-up by item. A new store's planner would scan all the member's work.
    return Assignment.objects.filter(Exact(F("member_id") + 0, member_id), item=OuterRef(item)).values("pk")


def unseen_by(member_id: Any) -> Q:
    """A member is never given an item twice, unless their lease lapsed, nor one whose texts they had elsewhere."""
    closed = Item.closed_to.through.objects.filter(Exact(F("member_id") + 0, member_id), item=OuterRef("pk"))
    unseen = Q(IsNull(Subquery(own_assignment(member_id).exclude(state=Assignment.State.LAPSED)), True))
    return unseen & (Q(overlaps=False) | Q(IsNull(Subquery(closed.values("pk")), True)))


def new_to(member_id: Any) -> Q:
    """Nor are they given a follow-up to an item that they saw, unless it is reserved for them."""
    uninvolved = Q(parent=None) | Q(IsNull(Subquery(own_assignment(member_id, "parent")), True))
    return Q(reserved_for=None) & unseen_by(member_id) & uninvolved


def reserved_items(member_id: Any) -> QuerySet[Item]:
    return Item.objects.filter(unseen_by(member_id), reserved_for=member_id, free__gt=0).order_by("position", "pk")


def sample_items(study_id: int, member_id: int, queue_cursor: int) -> QuerySet[Item]:
    """A model takes no place, so it may be given any sampled item."""
    items = Item.objects.filter(unseen_by(member_id), study=study_id, kind=Item.Kind.SAMPLE, position__gte=queue_cursor)
    return items.filter(wanted__gt=0).order_by("position", "pk")


def shared_items(study_id: Any, member_id: Any, role: Any, queue_cursor: Any) -> QuerySet[Item]:
    """Organisers may adjudicate and review, and do nothing else."""
    allowed = Q(Exact(Value(Role.ANNOTATOR.value), role)) | Q(parent__isnull=False)
    items = Item.objects.filter(new_to(member_id), allowed, study=study_id, free__gt=0, position__gte=queue_cursor)
    return items.order_by("position", "pk")
