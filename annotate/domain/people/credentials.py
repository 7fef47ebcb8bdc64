"""Links and tokens. They are long and random, so a fast hash is enough to keep them out of the store."""

import hashlib
import secrets

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import salted_hmac

ACCOUNT_TOKEN_PREFIX = "account_"


def new_secret() -> str:
    return secrets.token_hex(20)


def derived_secret(seed: str, purpose: str) -> str:
    """Whoever keeps the random seed can be shown the secret again, though the store holds neither."""
    return salted_hmac(purpose, seed, algorithm="sha256").hexdigest()[:40]


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def load_addresses() -> None:
    """Call it before a transaction that makes links: a command's first link imports every page."""
    reverse("home")


def absolute_link(url_name: str, *arguments: object) -> str:
    return settings.SITE_URL + reverse(url_name, args=arguments)
