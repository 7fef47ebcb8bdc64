from typing import Any

from django import template
from django.urls import reverse

from annotate.jobs.queue import unfinished_jobs
from annotate.models import Study, User

register = template.Library()


@register.inclusion_tag("parts/jobs.html")
def study_jobs(study: Study, pseudonymous: bool) -> dict[str, Any]:
    jobs = unfinished_jobs(study_id=study.pk)
    if pseudonymous:
        # An upload's name, or the reason why it was refused, may name an annotator.
        jobs = jobs.exclude(task__args_kwargs__kwargs__has_key="upload")
    return {"jobs": jobs, "address": reverse("study-jobs", args=[study.name])}


@register.inclusion_tag("parts/jobs.html")
def account_jobs(user: User) -> dict[str, Any]:
    return {"jobs": unfinished_jobs(user_id=user.pk), "address": reverse("account-jobs")}
