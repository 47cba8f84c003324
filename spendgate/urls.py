from django.urls import include, path

from spendgate.dashboard import frame, queue, signin

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("count", frame.count, name="count"),
    path("sign-in", signin.sign_in, name="sign-in"),
    path("sign-out", signin.sign_out, name="sign-out"),
    path("setup/<token>", signin.join, name="setup"),
    path("invite/<token>", signin.join, name="invite"),
    path("password/<token>", signin.set_password, name="password-link"),
    path("", include("spendgate.dashboard.money.urls")),
    path("", include("spendgate.dashboard.channels.urls")),
]

handler400 = "spendgate.dashboard.errors.bad_request"
handler404 = "spendgate.dashboard.errors.not_found"
handler500 = "spendgate.dashboard.errors.server_error"
