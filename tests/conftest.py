import gc

import pytest
import torch as th


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    th.set_num_threads(1)


def pytest_sessionfinish():
    gc.unfreeze()  # Zoo runs in this process freeze what earlier tests left, which ALE reports as a leak.
