from django.urls import include, path

urlpatterns = [
    path("", include("spendgate.dashboard.money.urls")),
    path("", include("spendgate.dashboard.channels.urls")),
]
