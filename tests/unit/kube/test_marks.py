from ansible_collections.slipway.k8s.plugins.module_utils._host.formats import deep_merge
from ansible_collections.slipway.k8s.plugins.module_utils._kube.marks import marks_of, node_patch
from hypothesis import given
from hypothesis import strategies as st

LABELS = st.dictionaries(st.sampled_from("abc"), st.sampled_from(["", "1", "2"]))
TAINTS = st.lists(st.sampled_from(["a:NoSchedule", "a=1:NoExecute", "b=2:noschedule"]), unique=True)
THEIR_TAINT = {"key": "theirs", "effect": "NoSchedule"}


def patched(node, labels, taints):
    node = deep_merge(node, node_patch(marks_of(node), labels, taints))
    kept = {key: value for key, value in node["metadata"]["labels"].items() if value is not None}
    return {**node, "metadata": {**node["metadata"], "labels": kept}}


@given(LABELS, TAINTS, LABELS, TAINTS)
def test_ours_follow_the_inventory_and_theirs_stay(old_labels, old_taints, labels, taints):
    node = {"metadata": {"labels": {"theirs": "x"}}, "spec": {"taints": [THEIR_TAINT]}}
    node = patched(patched(node, old_labels, old_taints), labels, taints)
    assert node["metadata"]["labels"] == {"theirs": "x", **labels}
    assert THEIR_TAINT in node["spec"]["taints"]
    assert len(node["spec"]["taints"]) == len(taints) + 1
    assert node_patch(marks_of(node), labels, taints) == {}
