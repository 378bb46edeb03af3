import os
from datetime import datetime

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import pod_logs

SINCE = datetime.fromisoformat("2026-03-02T09:00:00.5+00:00").timestamp()
BEFORE, AFTER = "2026-03-02T10:59:59.999999999+02:00", "2026-03-02T09:00:00.700000001Z"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(pod_logs, "ROOT", tmp_path)

    def log(pod, number, began, words="going"):
        path = tmp_path / f"kube-system_etcd-cp1_{pod}/etcd/{number}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(began and f"{began} stderr F starting\n{AFTER} stderr F {words}\n")
        return path

    return log


@pytest.mark.parametrize(
    ("logs", "is_crashing"),
    [
        ([], False),
        ([("old", 7, BEFORE)], False),
        ([("old", 7, BEFORE), ("new", 0, AFTER), ("new", 1, AFTER), ("new", 2, "")], False),
        ([("old", 0, BEFORE), ("new", 2, AFTER)], True),
        ([("old", 7, BEFORE), ("old", 8, AFTER), ("old", 9, AFTER)], False),
        ([("old", 7, BEFORE), ("old", 10, AFTER)], True),
    ],
)
def test_only_starts_since_the_change_count_as_crashes(write, logs, is_crashing):
    for log in logs:
        write(*log)
    assert pod_logs.is_crashing("etcd", SINCE) == is_crashing


def test_the_last_words_are_those_of_the_newest_log(write):
    assert pod_logs.last_words("etcd", 1) == []
    os.utime(write("old", 7, BEFORE), (0, 0))
    write("new", 2, AFTER, "unknown flag: --x")
    assert pod_logs.last_words("etcd", 1) == ["unknown flag: --x"]
