"""The progress of long jobs, which open pages ask for."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotate.access import account_page, reader_page
from annotate.models import Study, User
from annotate.templatetags.jobs import account_jobs, study_jobs


@reader_page
@require_safe
def of_study(request: HttpRequest, study: Study, pseudonymous: bool) -> HttpResponse:
    return render(request, "parts/jobs.html", study_jobs(study, pseudonymous))


@account_page
@require_safe
def of_account(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "parts/jobs.html", account_jobs(user))
