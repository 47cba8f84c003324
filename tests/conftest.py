"""Fixtures. Every test commits for real, and the next one starts from empty tables."""

import gc
import os
import shutil
import time
from datetime import datetime

import pytest
import time_machine
from django.contrib.auth.hashers import make_password
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers as hypothesis_providers
from playwright.sync_api import expect, sync_playwright

from budgets.access.principal import SYSTEM
from budgets.maintenance import audit
from hitl.accounts import people
from hitl.models import Person
from spendgate.runtime import open_files
from spendgate.runtime.migrate import migrate
from tests.support.cast import PASSWORD, Agent, empty_tables, stop_deliveries
from tests.support.installation import Installation, api_client
from tests.support.pools import PoolPerThread
from tests.support.programs import Postgres, Redis, postgres_program

ON_POSTGRES = os.environ.get("TEST_DATABASE") == "postgres"
# These go first, so that no worker is left alone with a long test at the end.
SLOW_FOLDERS = ("dashboard", "end_to_end", "invariants", "money", "telegram")
# A test with one of these starts other programs. `make test-quick` leaves it out.
SLOW_FIXTURES = {"installation", "fresh", "browser", "postgres", "redis"}
# Playwright keeps an event loop in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
# No test starts from this long before midnight UTC until this long after it, in seconds.
BEFORE_MIDNIGHT, AFTER_MIDNIGHT, DAY = 120, 10, 86_400

expect.set_options(timeout=30_000)
open_files.raise_limit()
# Hypothesis plays the same examples in every run. A fixed seed is not enough: it also draws on the
# constants in whichever of our modules are imported, which depends on the tests that ran before.
hypothesis_settings.load_profile("ci")
hypothesis_providers.is_local_module_file = lambda path: False


def pytest_xdist_auto_num_workers():
    """One more than the cores, because tests often wait for a server."""
    return os.cpu_count() + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """The PostgreSQL pass repeats only the tests that depend on the database."""
    files = {path: place for place, path in enumerate(dict.fromkeys(i.path for i in items))}
    # A file's server runs until the file ends, and its worker would write, by the real clock, under
    # a later test that does not expect one. So the tests that use it come last.
    items.sort(key=lambda item: (files[item.path], "running_server" in item.fixturenames))
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
    if ON_POSTGRES:
        same = {i for i in items if "migrated" not in i.fixturenames or "page" in i.fixturenames}
        same -= {item for item in items if item.get_closest_marker("both_databases")}
        same |= {item for item in items if item.get_closest_marker("only_sqlite")}
        config.hook.pytest_deselected(items=list(same))
        items[:] = [item for item in items if item not in same]


def pytest_collection_finish():
    """What is imported by now stays for good, so the collector need not walk it again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol():
    """On the real clock, budgets would refill in mid-test. The wait is outside the time limit."""
    left = (AFTER_MIDNIGHT - time.time()) % DAY
    if left < BEFORE_MIDNIGHT + AFTER_MIDNIGHT:
        time.sleep(left)
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


def require(program, found):
    if not found:
        pytest.skip(f"{program} is not installed")
    return found


@pytest.fixture(scope="session")
def migrated(django_db_blocker):
    if ON_POSTGRES:
        require("PostgreSQL", postgres_program("initdb"))
    with django_db_blocker.unblock():
        migrate()
        yield


@pytest.fixture
def database(migrated):
    empty_tables()


@pytest.fixture
def audited(database):
    """After the test, every total must match the rows behind it."""
    yield
    assert audit.wrong_totals() == []


@pytest.fixture
def clock():
    """`clock("2026-03-10T15:00Z")` sets this process's time. It starts on a Monday at noon."""
    start = datetime.fromisoformat("2026-03-09T12:00Z").timestamp()
    with time_machine.travel(start, tick=False) as traveller:
        yield lambda to: traveller.move_to(datetime.fromisoformat(to).timestamp())


@pytest.fixture
def agent(audited):
    return Agent()


@pytest.fixture(scope="session")
def hashed_password():
    return make_password(PASSWORD)


@pytest.fixture
def owner(database, hashed_password):
    return people.add(Person(name="owner", password=hashed_password), SYSTEM)


@pytest.fixture
def viewer(database, hashed_password):
    return people.add(Person(name="viewer", password=hashed_password, is_owner=False), SYSTEM)


@pytest.fixture(scope="module")
def server_settings():
    """A module overrides this to give its server more environment variables."""
    return {}


@pytest.fixture(scope="module")
def installation(migrated, server_settings, tmp_path_factory):
    """The real command, on the database that the test itself uses."""
    shared = {n: os.environ[n] for n in ("SPENDGATE_DATA", "DATABASE_URL") if n in os.environ}
    with Installation(tmp_path_factory.mktemp("logs"), **shared, **server_settings) as made:
        yield made


@pytest.fixture(scope="module")
def running_server(installation):
    return installation.serve()


@pytest.fixture
def server(running_server, database):
    """`spendgate serve`, shared by a module's tests. It must log no traceback."""
    logged = len(running_server.output)
    yield running_server
    stop_deliveries()
    assert "Traceback" not in running_server.output[logged:], running_server.output[logged:]


@pytest.fixture
def api(server, agent):
    with api_client(server.url, agent.token, transport=PoolPerThread()) as client:
        yield client


@pytest.fixture
def strong(server):
    """The API, for the strongest key there is: bound to nothing, and allowed to tighten."""
    with api_client(server.url, Agent("strong", may_tighten=True).token) as client:
        yield client


@pytest.fixture(scope="session")
def postgres():
    require("PostgreSQL", postgres_program("initdb"))
    made = Postgres()
    yield made
    made.close()


@pytest.fixture(scope="module")
def redis():
    require("Redis", shutil.which("redis-server"))
    made = Redis()
    yield made
    made.close()


@pytest.fixture
def fresh(migrated, tmp_path, request):
    """An installation that has never run, on a database of its own."""
    own = (
        {"DATABASE_URL": request.getfixturevalue("postgres").new_database()} if ON_POSTGRES else {}
    )
    with Installation(tmp_path, **own) as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    path = require("Chromium", shutil.which("chromium") or shutil.which("chromium-browser"))
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
