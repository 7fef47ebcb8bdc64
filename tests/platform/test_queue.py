from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotate.analysis.rows import frame_of
from annotate.domain.people import members
from annotate.domain.queue.position import position_of
from annotate.domain.studies import lifecycle
from annotate.domain.studies.progress import progress_of
from annotate.models import Assignment, Study
from tests.platform.factories import SYSTEMS, Person, make_study, scores_for

pytestmark = pytest.mark.django_db


def let_leases_run_out():
    Assignment.objects.update(expires_at=timezone.now() - timedelta(seconds=1))


def annotators_by_item(study):
    return frame_of(study).groupby("item")["annotator"].unique().map(sorted).to_dict()


def test_each_item_gets_the_wanted_number_of_different_people():
    study = make_study(items=7)
    people = [Person(study, f"p{number}") for number in range(5)]
    while sum(len(person.work(most=1)) for person in people):
        pass
    assert [len(names) for names in annotators_by_item(study).values()] == [3] * 7
    assert len(frame_of(study)) == 7 * 3 * 28
    assert "Retry-After" not in people[0].next()
    assert progress_of(study).percent == 100


def test_asking_again_gives_the_same_assignment():
    ann = Person(make_study())
    assert ann.take() == ann.take()


def test_an_abandoned_item_returns_and_others_are_told_to_come_back():
    study = make_study(items=3, per_item=1)
    away, busy = Person(study, "away"), Person(study, "busy")
    abandoned = away.take()
    assert len(busy.work()) == 2
    waiting = busy.next()
    assert (waiting.status_code, "Retry-After" in waiting) == (204, True)
    let_leases_run_out()
    assert [item["source"] for item in busy.work()] == [abandoned["source"]]
    assert "Retry-After" not in busy.next()

    assert away.put(abandoned).status_code == 200
    assert sorted(annotators_by_item(study).values()) == [["away", "busy"], ["busy"], ["busy"]]
    assert (progress_of(study).answered, progress_of(study).wanted) == (3, 3)


def test_a_late_answer_takes_its_place_again():
    study = make_study(items=1, per_item=2)
    late, first, third = (Person(study, name) for name in ("late", "first", "third"))
    assignment = late.take()
    let_leases_run_out()
    first.work()
    assert late.put(assignment).status_code == 200
    assert third.next().status_code == 204


def test_someone_who_returns_gets_their_lapsed_item_with_its_draft():
    study = make_study(items=1, per_item=2)
    ann, other = Person(study), Person(study, "other")
    assignment = ann.take()
    ann.send("PUT", f"assignments/{assignment['id']}/draft/", {"draft": {"answer": 1}, "revision": 0})
    let_leases_run_out()
    other.work()
    assert ann.take() == assignment | {"draft": {"answer": 1}}


def test_a_draft_renews_the_lease():
    study = make_study(items=1, per_item=1)
    ann, other = Person(study), Person(study, "other")
    assignment = ann.take()
    let_leases_run_out()
    ann.send("PUT", f"assignments/{assignment['id']}/draft/", {"draft": {}, "revision": 0})
    assert other.next().status_code == 204


def test_skipping_needs_a_reason_and_passes_the_item_on():
    study = make_study(items=1, per_item=1)
    ann, other = Person(study), Person(study, "other")
    address = f"assignments/{ann.take()['id']}/skip/"
    assert ann.send("POST", address, {"reason": " "}).status_code == 400
    assert ann.send("POST", address, {"reason": "I know the speakers"}).status_code == 204
    assert ann.next().status_code == 204
    assert len(other.work()) == 1


def test_labels_are_shuffled_and_nothing_names_a_system():
    ann = Person(make_study(items=80, with_reference=True))
    assignments = ann.work()
    firsts = Counter(assignment["summaries"][0]["text"][:15] for assignment in assignments)
    assert sum(count for text, count in firsts.items() if text.startswith("Résumé")) < 80
    assert len({text for text in firsts if text.startswith("Résumé")}) == 4
    page = ann.browser().get(f"/work/{assignments[0]['id']}/").content.decode()
    for name in (*SYSTEMS, "reference", "summary_id"):
        assert name not in str(assignments) + page


def test_a_paused_study_takes_answers_and_a_closed_one_does_not():
    study = make_study()
    ann, other = Person(study), Person(study, "other")
    held, too_late = ann.take(), other.take()
    lifecycle.set_state(study, Study.State.PAUSED)
    assert ann.put(held).status_code == 200
    assert "Retry-After" in ann.next()
    lifecycle.set_state(study, Study.State.CLOSED)
    assert "Retry-After" not in ann.next()
    assert (ann.put(held).status_code, other.put(too_late).status_code) == (200, 409)
    lifecycle.set_state(study, Study.State.OPEN)
    assert other.put(too_late).status_code == 200


def test_a_revoked_annotators_judgements_stay_and_their_item_returns():
    study = make_study(items=2, per_item=1)
    gone, other = Person(study, "gone"), Person(study, "other")
    browser = gone.browser()
    gone.work(most=1)
    gone.take()
    members.revoke(gone.member)
    assert gone.next().status_code == 401
    assert browser.get("/studies/study/").status_code == 403
    other.work()
    assert sorted(annotators_by_item(study).values()) == [["gone"], ["other"]]


def test_exclusion_reopens_items_and_can_be_undone():
    study = make_study(items=3, per_item=1)
    careless, other = Person(study, "careless"), Person(study, "other")
    careless.work(most=2)
    other.work()
    members.set_excluded(careless.member, True)
    assert careless.next().status_code == 204
    assert len(other.work(most=1)) == 1
    assert set(frame_of(study)["annotator"]) == {"other"}
    members.set_excluded(careless.member, False)
    assert other.next().status_code == 204
    assert len(frame_of(study)) == 4 * 28


def test_erasing_removes_a_persons_answers_and_reopens_their_items():
    study = make_study(items=2, per_item=1)
    gone, other = Person(study, "gone"), Person(study, "other")
    gone.work()
    members.erase(gone.member)
    assert frame_of(study).empty
    assert len(other.work()) == 2


def test_a_model_is_given_every_item_and_takes_no_place():
    study = make_study(items=3, per_item=1)
    model, ann = Person(study, "judge", "model"), Person(study)
    model.work(most=1)
    model.take()
    assert len(ann.work()) == 3
    assert "Retry-After" not in ann.next()
    assert len(model.work()) == 2
    assert set(frame_of(study)["annotator"]) == {"ann"}


def test_the_position_is_exact_with_items_taken_by_others_or_reopened():
    study = make_study(items=90, per_item=1)
    ann, careless = Person(study), Person(study, "careless")
    for _ in range(30):
        last = ann.work(most=1)[0]["id"]
        careless.work(most=1)
    assert position_of(ann.take()["id"])[:3] == (31, 60, last)
    assert position_of(last)[:2] == (30, 60)
    members.set_excluded(careless.member, True)
    assert position_of(ann.take()["id"])[:2] == (31, 90)


def test_the_number_of_queries_does_not_grow_with_the_study():
    counts = []
    for items in (10, 40, 1000):
        ann = Person(make_study(f"of-{items}", items))
        ann.work(most=3)
        browser = ann.browser()
        with CaptureQueriesContext(connection) as queries:
            [assignment] = ann.work(most=1)
            assert browser.get(f"/work/{assignment['id']}/").status_code == 200
            assert browser.get(f"/studies/of-{items}/items/").status_code == 200
        counts.append(len(queries))
    # The last few items are counted, which is one more.
    assert counts[0] - 1 == counts[1] == counts[2]


@pytest.mark.parametrize(("items", "expected"), [(10, 16), (1000, 15)])
def test_enter_takes_a_fixed_number_of_queries(items, expected):
    """The last few items are counted, which is one more."""
    ann = Person(make_study(items=items))
    browser, shown = ann.browser(), ann.take()
    version = {"X-Content-Version": Study.objects.get().content_version}
    with CaptureQueriesContext(connection) as queries:
        reply = browser.put(f"/work/{shown['id']}/screen/", scores_for(shown), "application/json", headers=version)
    assert reply.json()["next"]["place"].endswith(f"2 of {items}")
    assert len([query for query in queries if "SAVEPOINT" not in query["sql"]]) == expected
