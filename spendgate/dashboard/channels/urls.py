from django.urls import path

from spendgate.dashboard.channels import outboxes, routes, telegram

urlpatterns = [
    path("settings/telegram", telegram.page, name="settings-telegram"),
    path("settings/telegram/forget", telegram.forget_token, name="telegram-forget"),
    path("settings/telegram/link", telegram.link, name="telegram-link"),
    path("settings/telegram/linked", telegram.await_link, name="telegram-linked"),
    path("settings/telegram/unlink", telegram.unlink, name="telegram-unlink"),
    path("settings/telegram/test", telegram.test, name="telegram-test"),
    path("settings/routes", routes.page, name="settings-routes"),
    path("settings/routes/new", routes.edit, name="route-new"),
    path("settings/routes/<int:id>", routes.edit, name="route"),
    path("settings/routes/<int:id>/test", routes.test, name="route-test"),
    path("settings/routes/<int:id>/remove", routes.remove, name="route-remove"),
    path("settings/outboxes/<int:id>/retry", outboxes.retry, name="outbox-retry"),
    path("settings/outboxes/<int:id>/discard", outboxes.discard, name="outbox-discard"),
]
