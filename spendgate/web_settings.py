"""The settings of the dashboard."""

from spendgate import environment

SPENDGATE_URL = environment.url("SPENDGATE_URL")

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
ROOT_URLCONF = "spendgate.urls"
STATIC_URL = "/static/"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
MIDDLEWARE = ["axes.middleware.AxesMiddleware"]
