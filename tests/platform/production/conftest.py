import sys

import pytest

from tests import postgres
from tests.settings import cluster
from tests.stores import QuickStore


def pytest_runtest_setup():
    if sys.platform != "linux":
        pytest.skip("these tests set resource limits on other processes, which needs Linux")


@pytest.fixture(scope="module")
def new_store(tmp_path_factory, migrated_store):
    """Makes empty stores, on the database under test unless SQLite is asked for."""
    return lambda sqlite=False: (QuickStore if sqlite else migrated_store)(tmp_path_factory.mktemp("home"))


@pytest.fixture
def own_cluster():
    """A PostgreSQL that the test may stop, or None on SQLite."""
    own = cluster and postgres.Cluster()
    yield own
    if own:
        own.remove()
