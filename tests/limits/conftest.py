import pytest

from budgets.files import layouts
from budgets.limits import Config
from tests.limits.samples import save
from tests.support.cast import Agent
from tests.support.installation import api_client


@pytest.fixture
def load(tmp_path):
    """The limits that a file's content gives a new installation."""

    def load(content, name="limits.yaml", **options):
        return layouts.load(save(tmp_path, {name: content}) / name, **options)(Config())

    return load


@pytest.fixture
def strong(server):
    """The API, for the strongest key there is: bound to nothing, and allowed to tighten."""
    with api_client(server.url, Agent("strong", may_tighten=True).token) as client:
        yield client
