import gc
import sys
import weakref

import pytest

from annotate.db.garbage import freeze_imports


class Cycle:
    def __init__(self):
        self.itself = self


def test_cycles_are_collected_unless_they_were_alive_at_an_import(monkeypatch):
    freeze_imports()
    early = weakref.ref(alive := Cycle())
    monkeypatch.setattr("annotate.db.garbage._modules_seen", len(sys.modules) - 1)
    gc.collect()
    del alive
    late = weakref.ref(Cycle())
    gc.collect()
    assert (early() is not None, late()) == (True, None)


@pytest.mark.only_on("sqlite")
def test_a_command_leaves_all_that_it_wrote_in_sqlites_one_file(unopened_store):
    store = unopened_store
    store.run("study", "list")
    assert list(store.home.glob("*-wal")) == []
