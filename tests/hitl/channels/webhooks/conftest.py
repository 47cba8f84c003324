import pytest

from tests.support.receiver import Receiver


@pytest.fixture
def receiver(database):
    with Receiver() as made:
        yield made
