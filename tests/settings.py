"""The product's settings, on a scratch folder, with nothing taken from the environment."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("SPENDGATE_", "TELEGRAM_", "OPENAI_", "ANTHROPIC_", "CELERY_", "PG")):
        del os.environ[name]
os.environ.pop("DATABASE_URL", None)
os.environ.pop("REDIS_URL", None)

NOWHERE = "http://127.0.0.1:9"
os.environ["SPENDGATE_DATA"] = tempfile.mkdtemp(prefix="spendgate-test-")
os.environ["TELEGRAM_API_URL"] = NOWHERE
os.environ["SPENDGATE_OPENAI_URL"] = f"{NOWHERE}/v1"
os.environ["SPENDGATE_ANTHROPIC_URL"] = NOWHERE
atexit.register(shutil.rmtree, os.environ["SPENDGATE_DATA"], ignore_errors=True)

from spendgate.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
