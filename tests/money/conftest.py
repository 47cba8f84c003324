import pytest

from tests.support.browsing import client_of


@pytest.fixture
def web(owner):
    return client_of(owner)
