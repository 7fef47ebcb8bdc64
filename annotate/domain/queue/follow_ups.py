"""Further work that answers call for, such as an adjudication or a review."""

import json

from annotate.db.batches import batched
from annotate.domain.queue.quotas import recount_items
from annotate.domain.studies.cases import load_cases
from annotate.domain.studies.sampling import add_items
from annotate.domain.study_lock import renew_content_version
from annotate.models import Assignment, Item, Member, Study
from annotate.models.people import takes_a_place
from annotate.protocols import protocol_named
from annotate.protocols.values import Json, Plan


def plan_follow_ups(study: Study, item_ids: list[int]) -> None:
    """Make each sampled item's unanswered follow-ups the ones that its protocol wants now."""
    protocol = protocol_named(study.protocol)
    if not protocol.staged:
        return
    for batch in batched(item_ids):
        followed = set(Item.objects.filter(parent__in=batch).values_list("parent", flat=True))
        for case in load_cases(study, batch):
            plans = [
                plan.otherwise if _declined(study, case.item_id, plan) else plan for plan in protocol.follow_ups(case)
            ]
            if plans or case.item_id in followed:
                _replace_follow_ups(study, case.item_id, [plan for plan in plans if plan])


def _declined(study: Study, parent_id: int, plan: Plan) -> bool:
    """Whether the one member who may take a follow-up never will."""
    if plan.member_id is None:
        return False
    member = study.members.get(pk=plan.member_id)
    skipped = member.assignments.filter(item__parent_id=parent_id, state=Assignment.State.SKIPPED)
    return member.revoked or skipped.exists() or _fully_booked(member, parent_id)


def _fully_booked(member: Member, parent_id: int) -> bool:
    """Whether other items use up the member's allowance."""
    if member.allowance is None:
        return False
    held = member.assignments.filter(state=Assignment.State.HELD).exclude(item__parent_id=parent_id)
    reserved = member.reserved_items.filter(free__gt=0).exclude(parent_id=parent_id)
    return member.answered + held.count() + reserved.count() >= member.allowance


def _replace_follow_ups(study: Study, parent_id: int, plans: list[Plan]) -> None:
    follow_ups = Item.objects.filter(parent_id=parent_id)
    answered = Assignment.objects.filter(takes_a_place("member"), item__in=follow_ups, state=Assignment.State.SUBMITTED)
    pending = follow_ups.filter(wanted__gt=0).exclude(pk__in=answered.values("item_id"))
    queued = {item.pk: _identity(item.brief, item.reserved_for_id) for item in pending}
    wanted = {_identity(plan.brief, plan.member_id): plan for plan in plans}
    # An outdated follow-up is not deleted, because someone may be answering it.
    follow_ups.filter(pk__in=[pk for pk, identity in queued.items() if identity not in wanted]).update(wanted=0)
    if new := [plan for identity, plan in wanted.items() if identity not in queued.values()]:
        place = Item.objects.values("study_id", "query_id", "position").get(pk=parent_id)
        add_items(
            [(Item(**place, kind=Item.Kind.FOLLOW_UP, parent_id=parent_id, wanted=1, free=1), plan) for plan in new]
        )
    recount_items(study.pk, follow_ups)


def forget_member(member: Member, item_ids: list[int]) -> None:
    """Take a member's words out of the follow-ups to these items, and keep what others wrote wherever possible."""
    study = member.study
    protocol = protocol_named(study.protocol)
    answered = set(member.assignments.filter(state=Assignment.State.SUBMITTED).values_list("item_id", flat=True))
    for batch in batched(item_ids):
        for item in Item.objects.filter(parent__in=batch):
            brief = protocol.brief_without(item.brief, member.pk, item.parent_id in answered)
            if brief is None:
                item.delete()
            elif brief != item.brief:
                Item.objects.filter(pk=item.pk).update(brief=brief)
    # Servers keep briefs in memory for as long as the content version stays the same.
    renew_content_version(study)


def _identity(brief: Json, member_id: int | None) -> str:
    return json.dumps([brief, member_id], sort_keys=True)
