"""Links that work once: to set up, to join, to set a password, to link Telegram."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from budgets.keys import digest_of
from budgets.rules.errors import Rejected
from hitl.models import Invite, Person

INVITING = (Invite.Purpose.OWNER, Invite.Purpose.VIEWER)
LIFETIMES: dict[str, timedelta] = {
    Invite.Purpose.SETUP: timedelta(days=7),
    Invite.Purpose.OWNER: timedelta(days=7),
    Invite.Purpose.VIEWER: timedelta(days=7),
    Invite.Purpose.PASSWORD: timedelta(days=1),
    Invite.Purpose.TELEGRAM: timedelta(minutes=15),
}


def issue(purpose: str, person: Person | None = None) -> str:
    """A new token. It fits in a Telegram deep link."""
    token = secrets.token_urlsafe(24)
    Invite.objects.filter(expires_at__lte=timezone.now()).delete()
    expires_at = timezone.now() + LIFETIMES[purpose]
    Invite.objects.create(
        digest=digest_of(token), purpose=purpose, person=person, expires_at=expires_at
    )
    return token


def unused() -> QuerySet[Invite]:
    """The links that owners have made for others, and that still work."""
    return _live(*INVITING, Invite.Purpose.PASSWORD)


def find(token: str, *purposes: str) -> Invite:
    if invite := _live(*purposes).filter(digest=digest_of(token)).select_related("person").first():
        return invite
    raise _spent()


def use(token: str, *purposes: str) -> Invite:
    """Of two people who use a link at once, one gets it. Call this in a transaction."""
    invite = find(token, *purposes)
    deleted, _ = Invite.objects.filter(pk=invite.pk).delete()
    if not deleted:
        raise _spent()
    return invite


def _live(*purposes: str) -> QuerySet[Invite]:
    return Invite.objects.filter(purpose__in=purposes, expires_at__gt=timezone.now())


def _spent() -> Rejected:
    return Rejected("not_found", "This link has expired or has been used. Ask for a new one.")
