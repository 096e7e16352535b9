import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sb3_lander.cli.main import main
from sb3_lander.experiments import cluster
from tests.helpers import CHILD_ENV, python, write_config

distributed = pytest.importorskip("distributed")
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture
def dask():
    processes = []

    def start(*arguments):
        folder = Path(f"machine_{len(processes)}")
        folder.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK]
        processes.append(subprocess.Popen(command, env=CHILD_ENV, cwd=folder, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        file = Path("scheduler.json").resolve()
        start("scheduler", "--port", "0", "--scheduler-file", str(file))
        address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(dask, monkeypatch, capsys):
    (address, workers), trigger = dask, Path("trigger").resolve()
    write_config(env_wrapper=[{"tests.experiments.faults.HangsOnce": {"trigger": str(trigger)}}])
    sweep = ["sweep", "--config", "config.yml", "--param", "gamma=0.9,0.99", "--seeds", "2", "--episodes", "3"]
    trigger.touch()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(python, "-m", "sb3_lander", *sweep, "--scheduler", address, "--out", "remote")
        (mark,) = wait_for(lambda: list(Path().glob("*.pid")) or running.done())
        next(worker for worker in workers if worker.pid == int(mark.stem)).kill()
        assert running.result().returncode == 0, running.result().stderr
    main([*sweep, "--out", "local", "--jobs", "1"])
    remote, local = (json.loads(Path(out, "results.json").read_text())["groups"] for out in ("remote", "local"))
    finals = [[run["final"] for group in groups for run in group["runs"]] for groups in (remote, local)]
    assert finals[0] == finals[1] and len({each["mean_return"] for each in finals[0]}) > 1
    assert len(list(Path("remote").glob("runs/*/*/model.zip"))) == 4

    monkeypatch.setattr(cluster, "__version__", "9.9")
    with pytest.raises(SystemExit):
        main([*sweep, "--scheduler", address, "--out", "newer"])
    assert "Every worker needs sb3_lander 9.9, but tcp://127.0.0.1" in capsys.readouterr().err
