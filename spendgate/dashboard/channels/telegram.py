from http import HTTPStatus

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from budgets.rules.actors import Actor
from budgets.rules.errors import Rejected
from hitl.accounts import invites
from hitl.channels.telegram import accounts, api, chats
from hitl.models import Bot, Invite, Outbox, Person
from spendgate.dashboard.channels import outboxes
from spendgate.dashboard.common.access import change, owners_only, person_of
from spendgate.dashboard.common.forms import errors_on

TAB = {"tab": "settings-telegram"}


class TokenForm(forms.Form):
    token = forms.CharField(
        label="Bot token", widget=forms.PasswordInput(attrs={"autocomplete": "off"})
    )


@owners_only
def page(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            username = accounts.paste_token(form.cleaned_data["token"])
            messages.success(request, f"Telegram accepts the token of @{username}.")
            return redirect("settings-telegram")
    reports = map(
        outboxes.report, Outbox.objects.filter(channel=chats.CHANNEL, moved_to=None).order_by("id")
    )
    context = {
        **TAB,
        "form": form,
        "bot": Bot.objects.first(),
        "has_token": bool(api.token()),
        "is_token_fixed": bool(settings.TELEGRAM_BOT_TOKEN),
        "fixed_chat": settings.TELEGRAM_HITL_CHAT_ID,
        "chat": chats.for_cards(),
        "owners": Person.objects.filter(is_owner=True).order_by("-is_primary", "name"),
        "reports": [r for r in reports if r.outbox.failed_at or r.outbox.delivered_at or r.waiting],
    }
    return render(request, "channels/telegram.html", context)


@change
def forget_token(request: HttpRequest, actor: Actor) -> str:
    accounts.forget_token()
    return "The token is removed. Cards go to the dashboard alone."


@change
def link(request: HttpRequest, actor: Actor) -> HttpResponse:
    username = Bot.objects.values_list("username", flat=True).first()
    if not (username and api.token()):
        raise Rejected("conflict", "The bot has not been reached yet, so it has no link to give.")
    token = invites.issue(Invite.Purpose.TELEGRAM, person_of(request))
    return render(request, "channels/link.html", {**TAB, "username": username, "token": token})


@owners_only
def await_link(request: HttpRequest, actor: Actor) -> HttpResponse:
    if person_of(request).telegram_id is None:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    messages.success(request, "Your Telegram account is linked.")
    return HttpResponseClientRedirect(reverse("settings-telegram"))


@change
def unlink(request: HttpRequest, actor: Actor) -> str:
    person = get_object_or_404(Person, name=request.POST.get("name", ""))
    accounts.unlink(person)
    return f"The Telegram account of {person.name} is unlinked."


@change
def test(request: HttpRequest, actor: Actor) -> str:
    if not (api.token() and (chat := chats.for_cards())):
        raise Rejected("conflict", "Set the bot's token and link the primary owner first.")
    return outboxes.send_test(chats.outbox_of(chat))
