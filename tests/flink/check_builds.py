"""Builds on a real Flink cluster, one after another."""

import ipaddress
import os
import shutil
import signal
import time

import psutil
import pytest

from tests.support.crawls import contents

PATIENCE = 900


def until(condition, launcher=None):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        assert launcher is None or launcher.poll() is None, launcher.stderr.read()
        time.sleep(0.2)
    return found


def finish(launcher):
    said = launcher.communicate(timeout=PATIENCE)[1]
    assert launcher.returncode == 0, said
    return said


def unfinished(reference, folder, *undone):
    """The reference build's folder without some of its work, so that only later jobs run."""
    out = folder / "out"
    for kept in ("work", "fetched"):
        shutil.copytree(reference.out / kept, out / kept)
    for pattern in undone:
        (work,) = (out / "work").glob(pattern)
        shutil.rmtree(work)
    return out


def jobs(cluster):
    return cluster.get("jobs/overview")["jobs"]


def failures(cluster, name):
    """Those that Flink met in the latest job with this in its name."""
    job = max((j for j in jobs(cluster) if name in j["name"]), key=lambda j: j["start-time"])
    return cluster.get(f"jobs/{job['jid']}/exceptions")["exceptionHistory"]["entries"]


def listeners(cluster):
    roots = [psutil.Process(p.pid) for p in cluster.processes.values() if p.poll() is None]
    family = {each.pid for root in roots for each in (root, *root.children(recursive=True))}
    return [c.laddr for c in psutil.net_connections() if c.status == "LISTEN" and c.pid in family]


def test_a_build_gives_the_local_rows_and_both_task_managers_share_it(
    cluster, reference, witness, launched, tmp_path
):
    witness.hold("scan")
    with launched(out := tmp_path / "out") as launcher:
        until(lambda: witness.notes(out, "scan"), launcher)
        addresses = [ipaddress.ip_address(host) for host, _ in listeners(cluster)]
        witness.release()
        assert "Traceback" not in finish(launcher)
    assert contents(out) == reference.contents
    assert len(addresses) > 10
    assert all((getattr(a, "ipv4_mapped", None) or a).is_loopback for a in addresses)
    for step in ("scan", "language", "fetched", "probe", "vision"):
        shares = witness.shares(out, step)
        assert len(shares) == 2 and min(shares.values()) >= shares.total() / 4, (step, shares)


def test_a_killed_python_worker_changes_no_row(cluster, reference, witness, launched, tmp_path):
    out = unfinished(reference, tmp_path, "stages/annotate-*", "cache/vision-*", "cache/ground*")
    witness.hold("vision")
    with launched(out) as launcher:
        held = until(lambda: witness.notes(out, "vision"), launcher)[0]
        os.kill(held["worker"], signal.SIGKILL)
        witness.release()
        finish(launcher)
    assert contents(out) == reference.contents
    assert failures(cluster, "annotate")


def test_a_killed_task_manager_changes_no_row(cluster, reference, witness, launched, tmp_path):
    out = unfinished(reference, tmp_path, "probe", "stages/photos-*", "stages/annotate-*")
    witness.hold("probe")
    with launched(out) as launcher:
        held = until(lambda: witness.notes(out, "probe"), launcher)[0]
        cluster.processes[held["manager"]].kill()
        cluster.add_task_manager()
        witness.release()
        finish(launcher)
    assert contents(out) == reference.contents
    assert failures(cluster, "photos")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_launcher_leaves_no_job(cluster, witness, launched, tmp_path, stop):
    witness.hold("scan")
    with launched(out := tmp_path / "out") as launcher:
        held = until(lambda: witness.notes(out, "scan"), launcher)[0]
        (running,) = (job["jid"] for job in jobs(cluster) if job["state"] == "RUNNING")
        launcher.send_signal(stop)
        said = launcher.communicate(timeout=PATIENCE)[1]
        assert {job["jid"]: job["state"] for job in jobs(cluster)}[running] == "CANCELED"
        assert (launcher.returncode, "Traceback" in said) == (130, False), said
        until(lambda: not psutil.pid_exists(held["worker"]))
        until(lambda: cluster.get("overview")["slots-available"] == 2)
