"""The controller's side: from variables and a simulated node's real observation to a plan."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest
import tomllib
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.slipway.k8s.plugins.module_utils._crio import paths
from ansible_collections.slipway.k8s.plugins.module_utils._crio.observe import observe
from ansible_collections.slipway.k8s.plugins.module_utils._host import ledger
from ansible_collections.slipway.k8s.plugins.modules.crio_service import ARGUMENT_SPEC
from ansible_collections.slipway.k8s.plugins.plugin_utils._components.crio.component import Crio
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.problems import Problems

from tests.unit.planner.clusters import checked, cluster_of, decided, empty, member, observing, planned

SERVERS = ("s1", "s2", "s3")


def seen_on_the_node(observation, programs=()):
    services = {name: asdict(survey) for name, survey in ledger.observe_units().items()}
    observation["observed"]["services"].update(services)
    observation["observed"]["crio"] = json.loads(json.dumps(observe(["crun", *programs])))
    return observation


def crio_steps(plan):
    steps = ((phase, host, step) for phase, hosts in plan.steps.items() for host, its in hosts.items() for step in its)
    return {(phase, host): step for phase, host, step in steps if step.module.startswith("crio_")}


def plan_for_new(programs=(), **variables):
    _, plan, errors = decided({"s1": seen_on_the_node(empty("s1"), programs)}, kubeadm_runtime="crio", **variables)
    return errors or crio_steps(plan)["stage", "s1"]


@pytest.mark.parametrize(("kubernetes", "crio"), [("1.33.4", "1.33.13"), ("v1.34.3", "1.34.11")])
def test_the_bundle_follows_the_clusters_minor(node, kubernetes, crio):
    [bundle] = plan_for_new(kubeadm_version=kubernetes).artifacts
    assert bundle.checksum_url == f"https://storage.googleapis.com/cri-o/artifacts/cri-o.amd64.v{crio}.tar.gz.sha256sum"


def test_a_worker_that_is_added_beside_containerd_gets_the_minor_that_runs(node):
    hosts = {"s1": member("s1", version="v1.33.4"), "w1": seen_on_the_node(empty("w1"))}
    _, plan, errors = decided(
        hosts, grows=True, kubeadm_version="1.34.3", host_vars={"w1": {"kubeadm_runtime": "crio"}}
    )
    assert (errors, crio_steps(plan)["stage", "w1"].args["version"]) == ("", "1.33.13")
    assert plan.steps["worker_joins"]["w1"][-1].args["kubelet_config"]["containerRuntimeEndpoint"].endswith("crio.sock")


def test_kubesprays_address_and_checksum(node):
    url = "https://files.example.com/crio.tar.gz"
    [bundle] = plan_for_new(crio_download_url=url, crio_archive_checksum=f"sha256:{'A' * 64}").artifacts
    assert (bundle.url, bundle.sha256) == (url, "a" * 64)


def test_an_installed_patch_version_stays(node, converge):
    converge("1.34.2")
    assert plan_for_new(kubeadm_version="1.34.3").args["version"] == "1.34.2"
    assert plan_for_new(kubeadm_version="1.33.4").args["version"] == "1.33.13"


def test_the_oss_own_is_used_if_it_suits(node):
    node.install_package("1.34.1")
    assert plan_for_new(kubeadm_version="1.34.3").artifacts == []
    assert "does not have the minor version" in plan_for_new(kubeadm_version="1.33.4")
    assert "but crio_version is v1.34.2" in plan_for_new(crio_version="1.34.2")
    assert plan_for_new(kubeadm_version="1.33.4", crio_install="Bundle").artifacts


def test_a_missing_runtime_is_refused_before_any_change(node):
    assert "youki needs /opt/youki" in plan_for_new(["/opt/youki"], youki_enabled="yes", youki_bin_dir="/opt")


def test_variables_as_people_type_them(node):
    typed = {"runc_enabled": "Yes", "crio_default_runtime": " RunC ", "crio_stream_port": "10010", "crio_selinux": "no"}
    args = plan_for_new(**typed, crio_insecure_registries="a:1, b:2").args
    assert (args["default_runtime"], args["insecure_registries"]) == ("runc", ["a:1", "b:2"])
    assert (args["config"]["crio"]["api"], args["config"]["crio"]["runtime"]["selinux"]) == (
        {"stream_port": "10010"},
        False,
    )


def test_the_module_takes_what_the_role_gives(node):
    registries = [{"location": "a.io", "mirrors": [{"location": "b.io"}]}]
    args = plan_for_new(crio_registries=registries, crio_remap_enable=True, runc_enabled=True).args
    assert ArgumentSpecValidator({**ARGUMENT_SPEC, "timeout": {"type": "int"}}).validate(args).error_messages == []


def test_every_problem_names_its_variable():
    variables = {
        "crio_default_runtime": "runc",
        "crio_version": "1.33.1",
        "crio_insecure_registries": "http://a",
        "crio_cgroup_manager": "cgroupfs",
        "crio_archive_checksum": "abc",
        "crio_subuid_start": 2**32,
        "bin_dir": "bin",
    }
    errors = checked(
        ["s1"], kubeadm_runtime="crio", kubeadm_version="1.34.3", crio_remap_enable=True, **variables
    ).errors
    assert sorted(line.split()[1].rstrip(":") for line in errors.lines()) == sorted(variables)
    assert not checked(["s1"], **variables).errors


def rolled(**variables):
    names = (*SERVERS, "w1")
    observations = {name: seen_on_the_node(member(name, voters=SERVERS, nodes=["w1"])) for name in names}
    return decided(observations, kubeadm_runtime="crio", runc_enabled=True, **variables)[1:]


def test_a_switch_is_refused_for_the_whole_cluster_without_consent(busy):
    plan, errors = rolled()
    assert (plan.steps, errors.startswith("s1, s2, s3, w1: Every pod")) == ({}, True)


def test_a_switch_is_drained_and_checked_and_waits_for_the_node(busy):
    plan, _ = rolled(crio_runtime_switch=True)
    steps = crio_steps(plan)
    assert sorted(steps) == [*(("servers", name) for name in SERVERS), ("workers", "w1")]
    assert {step.module for step in steps.values()} == {"crio_runtime_switch"}
    assert [hosts for phase, hosts in plan.batches() if phase == "servers"] == [["s1"], ["s2"], ["s3"]]
    assert sorted(plan.hosts("drain")) == sorted(plan.hosts("uncordon")) == [*SERVERS, "w1"]
    assert all(step.restarts and step.args["service"]["node"]["name"] == host for (_, host), step in steps.items())
    assert "192.0.2.2" in " ".join(steps["servers", "s2"].args["service"]["node"]["kubectl"])


def test_credentials_are_rolled_without_a_drain(busy):
    plan, _ = rolled(
        crio_default_runtime="runc", crio_registry_auth=[{"registry": "a", "username": "b", "password": 1}]
    )
    assert (crio_steps(plan)["servers", "s1"].restarts, plan.hosts("drain")) == (True, [])


def test_runtime_classes_for_the_extra_runtimes():
    variables = {"runc_enabled": True, "kata_containers_enabled": True, "crio_runtimes": [{"name": "crun"}]}
    kata, runc = Crio().objects(cluster_of(["s1"], Problems(), kubeadm_runtime="crio", **variables), network=False)
    assert (kata["handler"], kata["overhead"]["podFixed"]["memory"], runc["handler"]) == ("kata-qemu", "160Mi", "runc")


RHEL = """# unqualified-search-registries = ["example.com"]
unqualified-search-registries = [
  "registry.access.redhat.com",  # the first
  'docker.io',
]
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize(
    ("own", "ours"),
    [
        ("", ["docker.io"]),
        (RHEL.splitlines()[0], ["docker.io"]),
        (RHEL, None),
        ("unqualified-search-registries = []", None),
        ("[registries.search]\nregistries = ['quay.io']", None),
    ],
)
def test_a_short_name_means_docker_hub_unless_the_host_says_otherwise(node, converge, own, ours):
    write(paths.MAIN_REGISTRIES, own)
    converge(insecure_registries=["mirror:5000"])
    assert tomllib.loads(Path(paths.REGISTRIES).read_text()).get("unqualified-search-registries") == ours
    assert converge(insecure_registries=["mirror:5000"]).changes == []


@pytest.mark.parametrize(
    ("own", "searched", "config", "flagged"),
    [
        ("", [], {}, False),
        (RHEL, [], {}, True),
        (RHEL, ["docker.io"], {}, False),
        ("", ["docker.io", "quay.io"], {}, True),
        (RHEL, [], {"crio": {"image": {"short_name_mode": "disabled"}}}, False),
    ],
)
def test_a_search_list_that_crio_finds_ambiguous_is_flagged(node, own, searched, config, flagged):
    write(paths.MAIN_REGISTRIES, own)
    entries, problems = [{"prefix": each, "unqualified": True} for each in searched], Problems()
    cluster = cluster_of(["s1"], problems, kubeadm_runtime="crio", crio_registries=entries, crio_config=config)
    planned(observing(cluster, {"s1": seen_on_the_node(empty("s1"))}), problems)
    assert ("refuse as ambiguous" in "\n".join(problems.warnings.lines())) == flagged
