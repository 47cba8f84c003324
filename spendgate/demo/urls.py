"""The dashboard, and a link that signs in. Only `spendgate demo` serves these addresses."""

from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from spendgate.demo.player import OWNER
from spendgate.urls import *  # noqa: F403
from spendgate.urls import urlpatterns as dashboard


@login_not_required
def enter(request: HttpRequest, password: str) -> HttpResponse:
    if person := authenticate(request, username=OWNER.name, password=password):
        login(request, person)
    return redirect("/")


urlpatterns = [path("demo/<password>", enter), *dashboard]
