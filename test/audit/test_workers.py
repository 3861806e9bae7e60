import itertools
import os
import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest
from audit_inputs import (
    ROOT,
    audit,
    column,
    contents,
    eventful,
    ruler,
    ruler_file,
    wait_until,
    write_bag,
)

from lime3d_ros.audit import workers
from lime3d_ros.audit.models import PortableModel
from lime3d_ros.audit.progress import Progress
from lime3d_ros.audit.settings import WorkSettings
from lime3d_ros.audit.workers import WorkerError, spread
from lime3d_ros.errors import ModelError


def test_results_keep_their_order_and_few_items_are_read_ahead():
    items = itertools.count()
    with closing(spread(str, items, WorkSettings(jobs=2))) as results:
        assert list(itertools.islice(results, 20)) == [(n, str(n)) for n in range(20)]
    assert next(items) <= 20 + 2 * 3


def test_a_dead_process_is_named():
    with pytest.raises(WorkerError, match="a worker died"):
        list(spread(os._exit, [1], WorkSettings(jobs=2)))


def test_a_model_of_the_users_code_is_loaded_again_and_must_be_the_same(tmp_path):
    file = ruler_file(tmp_path / "m.npz")
    (tmp_path / "own.py").write_text(
        f"from lime3d_ros import load_model\ndef make(): return load_model({str(file)!r})"
    )
    sent = pickle.dumps(PortableModel.load(f"python:{tmp_path / 'own.py'}:make"))
    assert pickle.loads(sent).model.model_id == ruler().model_id
    ruler_file(file, 3)
    with pytest.raises(ModelError, match="on a worker"):
        pickle.loads(sent)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and a function that adds a worker process."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as stack:
        local = stack.enter_context(distributed.LocalCluster(n_workers=0, **options))

        def add_workers(count):
            command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
            command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
            command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
            started = [subprocess.Popen(command, cwd=ROOT) for _ in range(count)]
            for process in started:
                stack.callback(process.wait)
                stack.callback(process.kill)
            local.wait_for_workers(count, timeout=120)
            return started

        yield local, add_workers


def test_a_cluster_that_loses_a_worker_gives_the_same_files(tmp_path, cluster, monkeypatch):
    local, add_workers = cluster
    (scans := tmp_path / "scans").mkdir()
    np.save(scans / "0.npy", column(3))
    (scans / "1.npy").write_text("not an array")
    flags = [write_bag(tmp_path / "bag", eventful(30)), scans]
    flags += ["--model", ruler_file(tmp_path / "m.npz")]
    alone = contents(audit(tmp_path / "alone", *flags, status=3).out)
    victim, absorb = add_workers(2)[0], Progress.absorb

    def kill_on_the_way(self, *arguments):
        if self.taken == 10:
            victim.kill()
        return absorb(self, *arguments)

    monkeypatch.setattr(Progress, "absorb", kill_on_the_way)
    found = audit(tmp_path / "out", *flags, "--scheduler", local.scheduler_address, status=3)
    assert victim.wait(10) == -9
    assert len(local.scheduler.workers) == 1
    assert contents(found.out) == alone


def test_a_cluster_without_workers_is_given_up(cluster, monkeypatch):
    monkeypatch.setattr(workers, "_WORKER_WAIT_S", 0.1)
    with pytest.raises(WorkerError, match="no worker"):
        list(spread(str, [1], WorkSettings(scheduler=cluster[0].scheduler_address)))


def test_a_lost_scheduler_is_named(cluster, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_S", 2)
    local = cluster[0]
    with ThreadPoolExecutor() as pool:
        done = pool.submit(list, spread(str, [1], WorkSettings(scheduler=local.scheduler_address)))
        wait_until(lambda: len(local.scheduler.tasks) == 2)
        local.close()
        with pytest.raises(WorkerError, match="is gone"):
            done.result(60)


def test_an_address_where_no_scheduler_listens(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        settings = WorkSettings(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
        with pytest.raises(WorkerError, match="no dask scheduler answers"):
            list(spread(str, [1], settings))
