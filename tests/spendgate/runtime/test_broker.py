"""Which broker Celery connects to, and whether it trusts it."""

import socket
import subprocess
import sys

import pytest

from tests.support.installation import NOWHERE, Installation
from tests.support.programs import eventually, free_port

CONNECT = """
from spendgate.celery import app
for connection in (app.connection_for_read(), app.connection_for_write()):
    print(connection.as_uri().partition(":")[0], type(app.backend).__name__)
    connection.ensure_connection(max_retries=0)
"""


def connect(folder, **settings):
    env = Installation(folder, DJANGO_SETTINGS_MODULE="spendgate.settings", **settings).env
    return subprocess.run([sys.executable, "-c", CONNECT], env=env, capture_output=True, text=True)


def test_the_celery_settings_of_another_program_are_ignored(tmp_path):
    names = ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND")
    stray = {f"CELERY_{name}": NOWHERE.replace("http", "redis") for name in names}
    assert connect(tmp_path, **stray).stdout == "memory DisabledBackend\n" * 2


@pytest.fixture
def self_signed_redis(tmp_path):
    port, certificate, key = free_port(), tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    serve = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    files = ["--tls-cert-file", certificate, "--tls-key-file", key, "--save", ""]
    with subprocess.Popen([*serve.split(), *files], stdout=subprocess.DEVNULL) as process:
        eventually(lambda: socket.create_connection(("127.0.0.1", port)), ignoring=OSError).close()
        yield f"rediss://127.0.0.1:{port}/0", certificate
        process.kill()


def test_rediss_checks_the_certificate(tmp_path, self_signed_redis):
    url, certificate = self_signed_redis
    assert "CERTIFICATE_VERIFY_FAILED" in connect(tmp_path, REDIS_URL=url).stderr
    trusting = connect(tmp_path, REDIS_URL=f"{url}?ssl_ca_certs={certificate}")
    assert trusting.returncode == 0, trusting.stderr
