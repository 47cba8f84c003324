from django.urls import path

from spendgate.dashboard.connect import page as connect
from spendgate.dashboard.settings import breakers, keys, limits, people, prices, providers, rates

urlpatterns = [
    path("settings", limits.limits, name="settings"),
    path("settings/limit", limits.edit_limit, name="limit-edit"),
    path("settings/time-zone", limits.edit_zone, name="zone-edit"),
    path("settings/retention", limits.set_retention, name="retention"),
    path("settings/breakers", breakers.list_breakers, name="settings-breakers"),
    path("settings/breakers/edit", breakers.edit_breakers, name="breakers-edit"),
    path("settings/rates", rates.rates, name="settings-rates"),
    path("settings/rate", rates.edit_rate, name="rate-edit"),
    path("settings/rate/correct", prices.correct_rows, name="rate-correct"),
    path("settings/price-updates", prices.set_updates, name="price-updates"),
    path("connect", connect.connect, name="connect"),
    path("connect/first-call", connect.await_call, name="first-call"),
    path("settings/providers", providers.list_providers, name="settings-providers"),
    path("settings/provider", providers.edit_provider, name="provider-edit"),
    path("settings/providers/test", providers.test, name="provider-test"),
    path("settings/providers/remove", providers.remove, name="provider-remove"),
    path("settings/keys", keys.list_keys, name="settings-keys"),
    path("settings/keys/revoke", keys.revoke, name="key-revoke"),
    path("settings/people", people.list_people, name="settings-people"),
    path("settings/people/<int:id>", people.act, name="person-act"),
    path("settings/people/<int:id>/password", people.password_link, name="person-password"),
    path("settings/invites", people.invite, name="invite-add"),
    path("settings/invites/<int:id>/withdraw", people.withdraw, name="invite-withdraw"),
    path("settings/password", people.own_password, name="settings-password"),
]
