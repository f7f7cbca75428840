import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import framecost
from framecost import FramecostError
from framecost.api import cluster
from tests.nights import capture

FILES = 200


def name(number):
    return "run_" + "".join(chr(97 + int(digit)) for digit in f"{number:03}") + ".csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("captures")
    for seed in range(FILES):
        capture(seed, frames=300).to_csv(path / name(seed), index=False)
    return path


@pytest.fixture(scope="module")
def alone(folder):
    return framecost.fit(folder, jobs=1).to_json()


@pytest.fixture(scope="module")
def corrupt(tmp_path_factory):
    path = tmp_path_factory.mktemp("more") / "cut.csv"
    path.write_bytes(bytes(range(256)) * 20)
    return path


@contextmanager
def scheduler(workers):
    """A scheduler in this process and workers in their own, all on loopback."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, scheduler_kwargs={"dashboard": False}, **options
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        started = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(workers)]
        try:
            if workers:
                client.wait_for_workers(workers, timeout=120)
            yield local, started
        finally:
            for worker in started:
                worker.kill()
                worker.wait()


def test_threads_give_the_result_of_one(folder, alone):
    assert framecost.fit(folder, jobs=4).to_json() == alone


def test_one_corrupt_file_among_hundreds_is_named(folder, corrupt):
    with pytest.raises(FramecostError, match=r"(?s)cut\.csv.*1 of 201 files.*--skip-bad"):
        framecost.fit([folder, corrupt])
    model = framecost.fit([folder, corrupt], skip_bad=True)
    (skipped,) = (finding for finding in model.findings if finding.code == "skipped")
    assert (len(model.captures), skipped.names) == (FILES, (f"{corrupt.parent.name}/cut.csv",))


def test_every_corrupt_file_is_named(tmp_path):
    for number in range(8):
        (tmp_path / name(number)).write_bytes(b"")
    with pytest.raises(FramecostError) as raised:
        framecost.fit(tmp_path, skip_bad=True)
    assert all(name(number) in str(raised.value) for number in range(8))


def test_a_cluster_that_loses_a_worker_gives_the_single_machine_result(folder, alone, corrupt):
    with scheduler(2) as (local, workers), ThreadPoolExecutor(1) as pool:
        job = pool.submit(framecost.fit, folder, scheduler=local.scheduler_address)

        def both_are_busy():
            states = list(local.scheduler.workers.values())
            return all(state.processing for state in states) and any(s.has_what for s in states)

        while not both_are_busy():
            assert not job.done(), job.exception()
            time.sleep(0.005)
        workers[0].kill()
        assert not job.done()
        assert job.result(timeout=120).to_json() == alone
        assert len(local.scheduler.workers) == 1
        with pytest.raises(FramecostError, match=r"cut\.csv"):
            framecost.fit([folder / name(0), corrupt], scheduler=local.scheduler_address)


def test_a_cluster_without_workers_is_an_error_and_no_endless_wait(folder, monkeypatch):
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0.2)
    with scheduler(0) as (local, _), pytest.raises(FramecostError, match="no workers"):
        framecost.fit(folder / name(0), scheduler=local.scheduler_address)


def test_a_scheduler_that_ends_is_an_error(folder, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1.0)
    with ThreadPoolExecutor(1) as pool:
        with scheduler(0) as (local, _):
            address = local.scheduler_address
            job = pool.submit(framecost.fit, folder / name(0), scheduler=address)
            while not (local.scheduler.tasks or job.done()):
                time.sleep(0.01)
        with pytest.raises(FramecostError, match="was lost"):
            job.result(timeout=60)
    with pytest.raises(FramecostError, match="no Dask scheduler answers"):
        framecost.fit(folder / name(0), scheduler=address)
