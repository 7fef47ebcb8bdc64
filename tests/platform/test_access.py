"""Every address, by every method, as every kind of caller. An address that has no row here fails the test."""

from urllib.parse import urlsplit

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from annotate.analysis.leaderboard import ranking_of
from annotate.domain.people import accounts, crowds
from annotate.domain.shared_tasks import leaderboards, submissions, teams, tracks
from annotate.http import limits
from annotate.models import User
from evalsuite.formats.files import InputFile
from tests.platform.factories import Person, make_study
from tests.support import ON_POSTGRES

pytestmark = pytest.mark.django_db

ANNOTATOR_BROWSERS = {"annotator", "colleague"}
OWNER = {"owner"}
ORGANISERS = {"owner", "organiser"}
READERS = ORGANISERS | {"researcher"}
HOLDER = {"annotator"}
EVERYONE = None


def with_tokens(callers):
    return callers | {f"{caller}'s token" for caller in callers}


def rows(callers, names):
    return dict.fromkeys(names.split(), callers)


RULES = {
    **rows(EVERYONE, "healthz api-schema api-docs switch-language sign-in sign-out leaderboard api-leaderboard"),
    "signed-out": EVERYONE,
    "team-invitations": OWNER,
    **rows({"owner", "other owner"}, "account-tokens new-token drop-shared"),
    "your-studies": ANNOTATOR_BROWSERS | {"other annotator"},
    # The secret in the address is the credential. A wrong one is tried below.
    **rows(EVERYONE, "enter sign-in-by-link create-account team-enter crowd-join"),
    # It lists what the caller has, and sends those who have nothing to sign in.
    "home": {"owner", "other owner", "annotator", "colleague", "organiser", "researcher"}
    | {"other annotator", "other organiser", "other researcher"},
    **rows({"owner", "other owner"}, "account account-jobs invite-organiser upload-dataset"),
    **rows(OWNER, "dataset upload-outputs upload-metric add-template remove-system remove-dataset new-study"),
    **rows(OWNER, "shared-task track collect-finals remove-track reissue-team revoke-team remove-team"),
    **rows(ORGANISERS, "overview dashboard people reissue revoke erase study-preview study-preview-item"),
    **rows(ORGANISERS, "study-settings change-state enlarge-sample change-notes change-criteria delete-study"),
    **rows(ORGANISERS, "decide-on-annotator quality practice-item evidence start-follow-ups"),
    **rows(ORGANISERS, "crowd switch-crowd replace-crowd-link download-work download-bonuses"),
    **rows(ORGANISERS, "change-analysis invitations switch-questionnaire download-payment change-kind"),
    **rows(ORGANISERS, "study-leaderboard publish-leaderboard unpublish-leaderboard"),
    **rows(READERS, "results study-jobs download-report download-judgements judgements"),
    "judges": READERS,
    **rows(ORGANISERS, "run-judge upload-judges change-judges"),
    **rows(OWNER, "generate-system translate-dataset change-generation download-translation"),
    **rows(ANNOTATOR_BROWSERS, "instructions start history waiting done about-you"),
    **rows({"colleague"}, "crowd-finish"),
    **rows(HOLDER, "work source-words"),
    **rows({"team"}, "team team-track team-sources mark-final"),
    **rows(with_tokens(ANNOTATOR_BROWSERS), "api-next"),
    **rows(with_tokens(HOLDER), "api-assignment api-draft api-skip screen"),
    **rows(with_tokens(READERS), "api-report api-agreement api-judgements"),
    **rows(with_tokens(ORGANISERS), "api-workers api-analysis api-publication"),
    **rows({"team's token", "rival's token"}, "api-tracks api-sources api-submissions"),
    **rows({"team's token"}, "api-final"),
    **rows(with_tokens({"owner", "other owner"}), "api-datasets"),
    **rows(with_tokens(OWNER), "api-dataset api-systems api-system"),
    "apply-project": {"owner", "other owner"},
    **rows(ORGANISERS, "project download-project download-study release compare"),
    **rows(ORGANISERS, "change-design upload-judgements"),
    **rows(OWNER, "download-release copy-study"),
    "api-studies": with_tokens(READERS | {f"other {reader}" for reader in READERS}),
    **rows(with_tokens(ORGANISERS), "api-study api-people api-person"),
}
# Enough to get past the checks that come before the caller's are.
BODY = {"draft": {}, "revision": 0, "reason": "none"}


def patterns(resolver=None, route=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from patterns(entry, route + str(entry.pattern))
        else:
            yield entry, route + str(entry.pattern)


def secret_of(link):
    return link.rstrip("/").rpartition("/")[2]


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(limits.Rate, "wait", lambda rate, address: 0)
    owner, other_owner = (User.objects.create(username=name) for name in ("owner", "other"))
    study, other = make_study(owner=owner, items=2), make_study("other", owner=other_owner, items=2)
    callers = {"nobody": Client()}
    for name, user in (("owner", owner), ("other owner", other_owner)):
        callers[name] = Client()
        callers[name].get(urlsplit(accounts.sign_in_link(user)).path)
        callers[f"{name}'s token"] = Client(headers={"Authorization": f"Bearer {accounts.new_token(user)[1]}"})
    people = {"colleague": Person(study, "colleague")}
    for role in ("annotator", "organiser", "researcher"):
        people[role], people[f"other {role}"] = Person(study, role, role), Person(other, role, role)
    for name, person in people.items():
        callers[name], callers[f"{name}'s token"] = person.browser(), person.client
    people["colleague"].work()
    track = tracks.open_track(study.dataset, "fr", "2999-01-01 12:00")
    invitations = teams.invite_teams(study.dataset, ["team", "rival"])
    for invitation in invitations:
        name = invitation.name
        callers[name] = Client()
        callers[name].get(urlsplit(invitation.link).path)
        callers[f"{name}'s token"] = Client(headers={"Authorization": f"Bearer {invitation.token}"})
    team = teams.team_named(study.dataset, "team")
    submissions.submit(team, track, InputFile("outputs.txt", b"une table\ndeux tables\n"))
    leaderboards.publish(study, ranking_of(study))
    crowd = crowds.set_terms(study, crowds.Terms(5, 5, "I agree", "CODE", "https://crowd.example/done"))
    crowd.workers.create(member=people["colleague"].member, worker_id="w", consent=crowd.consents.latest())
    study.dataset.generations.create(language="fr", model="any", finished=True)
    project = owner.projects.create(name="project")
    project.studies.add(study)
    key = people["annotator"].take()["id"]
    values = {
        "key": key,
        "id": key,
        "format": "csv",
        "code": "fr",
        "language": "fr",
        "number": 1,
        "batch": "0",
        "member_id": people["colleague"].member.pk,
        "system_id": study.systems.first().pk,
        "team_id": team.pk,
        "project_id": project.pk,
    }
    secrets = {
        "enter": people["annotator"].link,
        "sign-in-by-link": accounts.sign_in_link(owner),
        "create-account": accounts.account_link(owner),
        "team-enter": invitations[0].link,
        "crowd-join": crowds.link_of(crowd),
    }
    return callers, values, {name: secret_of(link) for name, link in secrets.items()}


def let_in(client, address):
    """Whether any method gets past the door. Nothing that it does is kept."""
    cookies = client.cookies.output(header="", sep=";")
    for method in ("get", "post", "put", "patch", "delete"):
        with transaction.atomic():
            body = {"data": BODY, "content_type": "application/json"} if method != "get" else {}
            response = getattr(client, method)(address, **body)
            transaction.set_rollback(True)
        client.cookies.clear()
        client.cookies.load(cookies)
        assert response.status_code < 500
        sent_to_sign_in = response.get("Location", "").startswith(reverse("sign-in"))
        if response.status_code not in (401, 403, 404, 405) and not sent_to_sign_in:
            return True
    return False


def test_every_address_has_a_rule_and_every_page_names_one():
    assert {pattern.name for pattern, _ in patterns()} == set(RULES)
    pages = [pattern for pattern, route in patterns() if not route.startswith("api/")]
    assert [page.name for page in pages if not hasattr(page.callback, "access_rule")] == []


def test_each_address_lets_in_exactly_those_it_should(world):
    callers, values, secrets = world
    wrong = {}
    for pattern, route in patterns():
        known = values | {"name": "study-data" if "datasets/" in route else "study"}
        known["secret"] = secrets.get(pattern.name)
        address = reverse(pattern.name, kwargs={name: known[name] for name in pattern.pattern.converters})
        address += "?study=study" * (pattern.name == "overview")
        if pattern.name in secrets:
            assert not let_in(Client(), address.replace(known["secret"], "0" * 40)), pattern.name
        expected = RULES[pattern.name] or {"nobody"}
        tried = callers if RULES[pattern.name] else {"nobody": Client()}
        if ON_POSTGRES:
            # Those who get in run each address's queries. Thousands of refusals would only repeat the same few.
            tried = {name: client for name, client in tried.items() if name in expected | {"other organiser"}}
        admitted = {name for name, client in tried.items() if let_in(client, address)}
        if pattern.name != "sign-out" and admitted != expected:
            wrong[pattern.name] = {"let in": admitted - expected, "kept out": expected - admitted}
    assert wrong == {}


def test_a_browser_needs_its_csrf_token_and_a_page_allows_no_foreign_script():
    ann = Person(make_study())
    browser = Client(enforce_csrf_checks=True)
    page = browser.get(urlsplit(ann.link).path, follow=True)
    assert "default-src 'self'" in page["Content-Security-Policy"]
    assert browser.post("/studies/study/start/").status_code == 403
    assert browser.post("/api/v1/studies/study/next/").status_code == 403
    headers = {"X-CSRFToken": browser.cookies["csrftoken"].value}
    assert browser.post("/api/v1/studies/study/next/", headers=headers).status_code == 200


def test_opening_a_link_beside_a_working_tab_signs_nobody_out():
    ann, elsewhere = Person(make_study()), Person(make_study(name="other"))
    browser, late = ann.browser(), Client()
    late.cookies["sessionid"] = browser.cookies["sessionid"].value
    browser.get(urlsplit(ann.link).path)
    assert late.post("/api/v1/studies/study/next/").status_code == 200
    browser.get(urlsplit(elsewhere.link).path)
    refusal = late.post("/api/v1/studies/study/next/")
    assert (refusal.status_code, list(refusal.cookies)) == (401, [])
    assert browser.post("/api/v1/studies/study/next/").status_code == 200


def test_links_and_tokens_are_stored_only_as_hashes():
    ann = Person(make_study())
    stored = str([*ann.study.members.values(), vars(ann.member.person)]) + str(dict(ann.browser().session))
    assert ann.token not in stored
    assert secret_of(ann.link) not in stored
    assert (
        Client(headers={"Authorization": f"Bearer {ann.member.person.token_hash}"})
        .post("/api/v1/studies/study/next/")
        .status_code
        == 401
    )


def test_a_token_is_refused_under_another_host_name():
    ann = Person(make_study())
    assert ann.client.post("/api/v1/studies/study/next/", headers={"Host": "elsewhere.example"}).status_code == 400
