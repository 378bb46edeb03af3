"""Resuming, the site, the manifests and subnet tags."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._openshift import (
    manifests,
    nodes,
    resume,
    site_rules,
    subnet_tags,
)
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.dns import Zone
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.settings import Cluster
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.site import Site, Subnet, Vpc
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.stack_rules import Stack
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.state import Record
from hypothesis import given
from hypothesis import strategies as st

HOUR = 3600
CLUSTER = Cluster("prod", "example.com", "4.20.8", "/state", private_subnets=["a"], public_subnets=["p"], workers=3)
PRIVATE, PUBLIC = Subnet("a", "vpc", "z-a", "10.0.0.0/24"), Subnet("p", "vpc", "z-a", "10.9.0.0/24", public=True)
SITE = Site(
    Vpc("vpc", ["10.0.0.0/16", "10.5.0.0/16", "10.9.0.0/16"]), [PRIVATE], [PUBLIC], [Zone("Z1", "example.com", False)]
)
RECORD = Record("prod-a", "1", "eu-west-1", created=0, inputs=resume.inputs_of(CLUSTER, "Z1", {"pull_secret": "one"}))


def stacks(**statuses):
    return {kind: Stack(kind, status, tags={"infraid": "prod-a"}) for kind, status in statuses.items()}


@pytest.mark.parametrize(
    ("found", "traces", "hours", "refusal"),
    [
        (stacks(infra="CREATE_COMPLETE"), [], 99, None),
        (stacks(bootstrap="ROLLBACK_COMPLETE"), [], 99, None),
        (stacks(bootstrap="CREATE_COMPLETE"), ["i-1"], 23, None),
        (stacks(bootstrap="CREATE_COMPLETE", control_plane="ROLLBACK_COMPLETE"), ["i-1"], 25, "expired"),
        (stacks(control_plane="UPDATE_ROLLBACK_FAILED"), ["i-1"], 999, None),
        (stacks(infra="CREATE_COMPLETE"), ["vol-1"], 1, "lost its control plane"),
        (stacks(workers="CREATE_COMPLETE"), [], 1, "lost its control plane"),
        (stacks(control_plane="DELETE_FAILED"), ["i-1"], 1, "may still run"),
    ],
)
def test_when_masters_may_be_launched(found, traces, hours, refusal):
    if refusal is None:
        assert resume.require_resumable(found, RECORD, traces, hours * HOUR) is None
    else:
        with pytest.raises(SlipwayError, match=refusal):
            resume.require_resumable(found, RECORD, traces, hours * HOUR)


def test_the_stacks_choose_between_two_states():
    other = replace(RECORD, infra_id="prod-b")
    assert [resume.choose(RECORD, other, infra_id) for infra_id in ("prod-a", "prod-b", "", "prod-c")] == [
        RECORD,
        other,
        other,
        None,
    ]


def test_a_changed_input_starts_over_before_launch_and_is_named_after():
    inputs = resume.inputs_of(replace(CLUSTER, base_domain="example.org"), "Z1", {"pull_secret": "two"})
    assert resume.reason_to_start_over(RECORD, RECORD.inputs, 11 * HOUR) == ""
    assert resume.reason_to_start_over(RECORD, inputs, 0) == "ocp_upi_base_domain, ocp_upi_pull_secret changed"
    assert [line.split()[0] for line in resume.fixed_changes(RECORD, inputs)] == ["ocp_upi_base_domain"]
    assert [line.split()[0] for line in resume.handed_over_changes(RECORD, inputs)] == ["ocp_upi_pull_secret"]


def test_the_record_has_a_format():
    assert Record.parse(RECORD.dump(), "here") == RECORD
    for text, why in (
        ('{"format": 2}', "has format 2"),
        ("[]", "damaged"),
        ("", "damaged"),
        ('{"format": 1}', "damaged"),
    ):
        with pytest.raises(SlipwayError, match=why):
            Record.parse(text, "here")


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"private": [PRIVATE, replace(PRIVATE, id="b")]}, "a and b are both in z-a"),
        ({"private": [replace(PRIVATE, public=True)]}, "List it as public"),
        ({"public": [replace(PUBLIC, public=False)]}, "has no route to an internet gateway"),
        ({"public": [replace(PUBLIC, vpc_id="other")]}, "All subnets must be in one VPC"),
        (
            {"private": [replace(PRIVATE, tags={"kubernetes.io/cluster/old": "owned"})]},
            "would be deleted with that cluster",
        ),
        ({"public_zones": []}, "no public hosted zone for example.com"),
        ({"public_zones": SITE.public_zones * 2}, "Set ocp_upi_public_zone_id"),
    ],
)
def test_site_problems(changes, problem):
    assert site_rules.problems(CLUSTER, SITE, "r") == []
    assert [problem in line for line in site_rules.problems(CLUSTER, replace(SITE, **changes), "r")] == [True]


@pytest.mark.parametrize(
    "zone",
    [None, Zone("Z", "ample.com", True, ("vpc",)), Zone("Z", "example.com", False), Zone("Z", "example.com", True)],
)
def test_an_unfit_private_zone(zone):
    assert len(site_rules.problems(replace(CLUSTER, private_zone_id="Z"), replace(SITE, private_zone=zone), "r")) == 1


def test_parameters_follow_the_subnets_in_use():
    parameters = site_rules.stack_parameters(
        CLUSTER, replace(SITE, public=[PUBLIC, Subnet("q", "vpc", "z-b", "10.5.0.0/24")])
    )
    assert [parameters[f"Master{number}SubnetId"] for number in range(3)] == ["a"] * 3
    assert [value for key, value in parameters.items() if "MachineCidr" in key] == ["10.0.0.0/16", "10.9.0.0/16"]
    assert parameters["PublicSubnetIds"] == "p"


def test_machines_go_by_their_kind_whatever_the_file_is_called():
    found = {
        manifests.INFRASTRUCTURE: {"status": {"infrastructureName": "prod-a"}},
        manifests.DNS: {"spec": {"publicZone": {"id": "another"}}},
        manifests.SCHEDULER: {"spec": {"mastersSchedulable": True}},
        **{
            f"openshift/new-machine-{kind}": {"kind": kind}
            for kind in ("Machine", "ControlPlaneMachineSet", "MachineSet", "MachineConfig")
        },
    }
    corrected = manifests.corrections(found, replace(CLUSTER, workers_by="stack", private_zone_id="Z2"), SITE, "ami")
    assert [path.rpartition("-")[2] for path, item in corrected.items() if item is None] == [
        "Machine",
        "ControlPlaneMachineSet",
        "MachineSet",
    ]
    assert corrected[manifests.DNS]["spec"] == {"privateZone": {"id": "Z2"}, "publicZone": {"id": "Z1"}}
    assert corrected[manifests.SCHEDULER]["spec"] == {"mastersSchedulable": False}
    found["openshift/new-machine-MachineSet"]["apiVersion"] = "cluster.x-k8s.io/v1beta1"
    with pytest.raises(SlipwayError, match="cannot be corrected"):
        manifests.corrections(found, CLUSTER, SITE, "ami")


@given(st.permutations(["one", "two", "three"]), st.booleans())
def test_a_shared_subnet_keeps_its_role_until_the_last_cluster_leaves(leaving, had_role):
    original = {"Name": "theirs", **({subnet_tags.PUBLIC_ROLE: ""} if had_role else {})}
    tags = dict(original)
    for cluster in sorted(leaving):
        tags.update(subnet_tags.to_add(tags, cluster, subnet_tags.PUBLIC_ROLE))
    for cluster in leaving:
        assert subnet_tags.PUBLIC_ROLE in tags
        for key in subnet_tags.to_remove(tags, cluster):
            del tags[key]
    assert tags == original


@given(st.integers(0, 500), st.integers(1, 6))
def test_workers_are_spread_evenly(total, zones):
    shares = nodes.shares(total, zones)
    assert (sum(shares), max(shares) - min(shares) <= 1) == (total, True)
