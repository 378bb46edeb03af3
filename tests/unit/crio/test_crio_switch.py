import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.slipway.k8s.plugins.module_utils._crio import install, kubelet, paths, settings
from ansible_collections.slipway.k8s.plugins.module_utils._crio.switch import switch_runtime
from ansible_collections.slipway.k8s.plugins.module_utils._host import files, state
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.waits import Clock, StillWaiting
from ansible_collections.slipway.k8s.plugins.modules import crio_runtime_switch

from tests.standins.crio.daemon import Refusal
from tests.standins.crio.simulated import CRIO, KUBELET
from tests.unit.planner.advice import failure_tells

# Each step of a switch, as the event that begins it and the number of like events before it.
STEPS = {
    "validate": ("crio config", 0),
    "try the runtime": ("crun create", 0),
    "stop the kubelet": (f"stop {KUBELET}", 0),
    "list the pods": ("crictl inspectp", 0),
    "remove pod-network pods": ("crictl rmp", 0),
    "remove host-network pods": ("crictl rmp", 1),
    "write": ("write", 0),
    "stop CRI-O": (f"stop {CRIO}", 0),
    "start CRI-O": (f"start {CRIO}", 0),
    "verify": ("verify", 0),
    "start the kubelet": (f"start {KUBELET}", 0),
    "tidy up": ("forget", 0),
}


class Cut(BaseException):
    """The connection is lost: nothing handles it."""


def switch(runtime="crun", consent=True, check_mode=False):
    job = Job(check_mode)
    switch_runtime(runtime, job, consent=consent)
    return job


def switch_as_the_role(node, check_mode=False, runtime_switch=True, **more):
    bundle = {"release": node.stage("1.34.11"), "version": "1.34.11", "bin_dir": str(node.bin_dir)}
    wanted = {"runtimes": [{"name": "runc"}], "default_runtime": "crun", "runtime_switch": runtime_switch}
    arguments = settings.as_switch({**bundle, **wanted, **more, "timeout": 77})
    assert arguments.pop("timeout") == 77
    validated = ArgumentSpecValidator(crio_runtime_switch.ARGUMENT_SPEC).validate(arguments)
    assert validated.error_messages == []
    job = Job(check_mode)
    install.switch(validated.validated_parameters, job)
    return job


def kubelet_state(node):
    return node.units.status(KUBELET).state


def assert_works(node, runtime):
    assert (node.default_runtime, kubelet_state(node), kubelet.found_as()) == (runtime, "active", None)
    assert f'"{runtime}"' in Path(paths.DEFAULT_RUNTIME).read_text()
    node.run_pod("proof", host_network=True)
    monitors = [command for command in node.processes().values() if "conmon" in command]
    assert len(monitors) == len(node.pod_names())
    assert all(f"--root=/run/{runtime}" in command for command in monitors)


def disturb(node, monkeypatch, step, error, times):
    """Raise `error` at that step, and again if it is retried."""
    event, skip = STEPS[step]
    strikes = []

    def before(seen):
        if seen == "crictl version" and f"start {CRIO}" in node.events:
            seen = "verify"
        if seen == event and node.events.count(event) >= skip and len(strikes) < times:
            strikes.append(seen)
            raise error

    write, forget = files.write_text, state.forget
    monkeypatch.setattr(
        files,
        "write_text",
        lambda path, *a, **k: (path == paths.DEFAULT_RUNTIME and before("write"), write(path, *a, **k)),
    )
    monkeypatch.setattr(state, "forget", lambda kind, name: (kind == "switch" and before("forget"), forget(kind, name)))
    node.before = before
    return strikes


def at(steps):
    """All ways share the steps, so those with more settings are tried only where they have more to put back."""
    cases = [("crio_runtime_switch", step) for step in steps]
    later = ("write", "start CRI-O", "start the kubelet")
    cases += [(way, step) for way in ("crio_service", "crio_runtime_switch with service") for step in later]
    return pytest.mark.parametrize(("to_crun", "step"), cases, indirect=["to_crun"])


@pytest.fixture
def to_crun(request, node, converge):
    if request.param == "crio_service":
        return lambda: converge(default_runtime="crun", runtime_switch=True)
    if request.param == "crio_runtime_switch with service":
        return lambda: switch_as_the_role(node)
    return switch


def test_check_apply_check_apply(busy):
    before = busy.processes()
    predicted = switch(check_mode=True)
    assert (busy.processes(), busy.default_runtime, kubelet_state(busy)) == (before, "runc", "active")
    assert predicted.values["pods"][0]["name"] == "web"

    done = switch()
    assert (done.diffs, done.values) == (predicted.diffs, predicted.values)
    assert (done.values["switched"], done.values["previous_runtime"], busy.pod_names()) == (True, "runc", [])
    assert busy.events.count(f"start {CRIO}") == 1
    assert_works(busy, "crun")

    assert switch(check_mode=True).changes == switch().changes == []
    assert busy.pod_names() == ["proof"]


def test_further_settings_come_with_the_one_restart_of_a_switch(busy, converge):
    more = {"insecure_registries": ["registry.example.com:5000"]}
    with pytest.raises(SlipwayError, match="-e crio_runtime_switch=true"):
        switch_as_the_role(busy, runtime_switch=False, **more)
    predicted = switch_as_the_role(busy, check_mode=True, **more)
    assert (busy.default_runtime, "example.com" in Path(paths.REGISTRIES).read_text()) == ("runc", False)

    assert switch_as_the_role(busy, **more).changes == predicted.changes
    assert (busy.events.count(f"start {CRIO}"), "example.com" in Path(paths.REGISTRIES).read_text()) == (1, True)
    assert_works(busy, "crun")
    assert switch_as_the_role(busy, check_mode=True, **more).changes == switch_as_the_role(busy, **more).changes == []
    assert converge(default_runtime="crun", **more).changes == []


def test_a_failed_switch_takes_the_further_settings_back_too(busy, monkeypatch):
    disturb(busy, monkeypatch, "start the kubelet", SlipwayError("It failed."), 1)
    with pytest.raises(SlipwayError, match="CRI-O runs with runc"):
        switch_as_the_role(busy, insecure_registries=["registry.example.com:5000"])
    assert "example.com" not in Path(paths.REGISTRIES).read_text()
    assert_works(busy, "runc")


def test_the_role_accepts_what_the_module_did(busy, converge):
    switch()
    assert converge(default_runtime="crun").changes == []


def test_without_consent_it_is_refused_untouched(busy):
    with pytest.raises(SlipwayError, match=r"(?s)from runc .* to crun .*-e crio_runtime_switch=true"):
        switch(consent=False)
    assert len(busy.pod_names()) == 3
    assert not [event for event in busy.events if event.startswith(("stop", "start"))]


def test_with_the_consent_that_the_refusal_names_it_goes_through(busy):
    with failure_tells("To allow that, add `-e crio_runtime_switch=true`"):
        switch(consent=False)
    switch(consent=True)
    assert_works(busy, "crun")


def test_an_empty_node_needs_no_consent_unless_a_pod_arrives(node, converge):
    converge(default_runtime="runc")
    node.start_unit(KUBELET)
    assert switch(consent=False).values["switched"]

    node.before = lambda event: event == "runc create" and node.run_pod("late")
    with pytest.raises(SlipwayError, match="-e crio_runtime_switch=true"):
        switch("runc", consent=False)
    assert node.pod_names() == ["late"]
    assert_works(node, "crun")


def test_the_stand_in_cannot_remove_all_pods_at_once(busy):
    with pytest.raises(Refusal, match="failed to destroy network"):
        busy.crictl.command(["rmp", "-fa"])


@at(step for step in STEPS if step != "tidy up")
def test_a_failure_at_any_step_leaves_the_node_working(busy, monkeypatch, to_crun, step):
    command = STEPS[step][0].startswith(("cri", "crun"))
    retried = STEPS[step][0].startswith("crictl")
    error = Refusal("injected") if command or step == "verify" else OSError(28, "injected")
    strikes = disturb(busy, monkeypatch, step, error, times=2 if retried else 1)
    with pytest.raises(SlipwayError, match=r"injected|cannot create a container") as failure:
        to_crun()
    assert strikes
    untouched = step in ("validate", "try the runtime")
    assert ("Nothing was changed" if untouched else "CRI-O runs with runc. The kubelet runs again.") in str(
        failure.value
    )
    assert_works(busy, "runc")

    to_crun()
    assert_works(busy, "crun")


@at(STEPS)
def test_cut_off_at_any_step_the_next_run_finishes(busy, monkeypatch, to_crun, step):
    disturb(busy, monkeypatch, step, Cut(), times=1)
    with pytest.raises(Cut):
        to_crun()
    assert to_crun().changes
    assert_works(busy, "crun")
    assert to_crun().changes == []


def test_cut_off_and_consent_withdrawn_the_kubelet_still_comes_back(busy, monkeypatch):
    disturb(busy, monkeypatch, "remove pod-network pods", Cut(), times=1)
    with pytest.raises(Cut):
        switch()
    with pytest.raises(SlipwayError, match="-e crio_runtime_switch=true"):
        switch(consent=False)
    assert_works(busy, "runc")


def test_a_kubelet_that_dies_under_the_new_runtime_takes_its_pods_back_with_it(busy):
    def works(unit):
        if unit == KUBELET and busy.default_runtime == "crun":
            busy.run_pod("doomed", host_network=True)
            return False
        return True

    busy.units.works = works
    with pytest.raises(SlipwayError, match="The kubelet exits"):
        switch()
    assert_works(busy, "runc")


def test_a_daemon_that_does_not_start_with_the_new_runtime(busy):
    busy.units.works = lambda unit: unit != CRIO or "runc" in Path(paths.DEFAULT_RUNTIME).read_text()
    with pytest.raises(SlipwayError, match="The previous files are back"):
        switch()
    assert_works(busy, "runc")


def test_a_stopped_kubelet_stays_stopped(busy):
    busy.stop_unit(KUBELET)
    switch()
    assert (busy.default_runtime, kubelet_state(busy)) == ("crun", "inactive")


def test_a_kubelet_that_was_crashing_may_go_on_crashing(busy):
    busy.units.units[KUBELET] = replace(busy.units.status(KUBELET), state="activating")
    busy.units.works = lambda unit: unit != KUBELET
    assert switch().values["switched"]
    assert busy.events.count(f"start {KUBELET}") == 1


def test_a_stopped_daemon_is_started_to_remove_its_pods(busy):
    busy.stop_unit(CRIO)
    assert len(switch().values["pods"]) == 3
    assert_works(busy, "crun")


def switched_by_hand(node):
    node.write(paths.DEFAULT_RUNTIME, '[crio.runtime]\ndefault_runtime = "crun"\n', 0o644)
    node.stop_unit(CRIO)
    node.start_unit(CRIO)


def test_processes_that_an_earlier_careless_switch_left_are_found_and_ended(busy):
    switched_by_hand(busy)
    with pytest.raises(SlipwayError, match=r"3 container\(s\) run under runc"):
        switch(consent=False)
    assert "end 3 container(s) that CRI-O had lost" in switch().changes
    assert list(busy.processes()) == [1]


def test_they_are_ended_also_when_their_runtime_is_gone(busy):
    switched_by_hand(busy)
    Path(paths.LIBEXEC_DIR, "runc").unlink()
    switch()
    assert list(busy.processes()) == [1]


def test_they_are_found_also_when_their_monitor_is_gone(node, converge):
    converge(default_runtime="runc", runtimes=[{"name": "runc", "root": f"{node.root}/run/runc"}])
    node.run_pod("web")
    shutil.rmtree(Path(paths.PROC, "100"))
    switched_by_hand(node)
    assert switch().values["switched"]
    assert list(node.processes()) == [1]


def test_other_engines_containers_are_not_ours(busy):
    def conmon(exits):
        return ["conmon", "-b", "/b", "-c", "a" * 64, "-r", "/usr/bin/runc", "--exit-dir", exits, "--root=/run/runc"]

    busy.add_process(2, conmon("/run/libpod/exits"))
    busy.add_process(3, conmon("/var/run/crio/exits"), namespace="mnt:[9]")
    busy.add_process(4, ["nested"], f"/machine.slice/libpod-1.scope/crio-{'a' * 64}.scope", "mnt:[9]")
    switch()
    assert sorted(busy.processes()) == [1, 2, 3, 4]
    assert switch().changes == []


def test_a_pod_with_a_runtime_class_is_no_reason_to_switch(busy):
    busy.run_pod("special", handler="crun")
    assert switch("runc").changes == []


def test_an_unknown_runtime_and_an_overriding_file_are_refused(busy):
    with pytest.raises(SlipwayError, match="no runtime entry table"):
        switch("youki")
    busy.write(f"{paths.CONFIG_DIR}/zz.bak", '[crio.runtime]\ndefault_runtime = "runc"\n')
    with pytest.raises(SlipwayError, match="sorts after"):
        switch()
    assert len(busy.pod_names()) == 3


def test_progress_reports_do_not_repeat_any_step(busy, monkeypatch):
    monkeypatch.setattr(kubelet, "_STEADY_SECONDS", 60)
    job = Job(clock=Clock(300, report_after=0))
    with pytest.raises(StillWaiting, match="kubelet"):
        switch_runtime("crun", job, consent=True)
    busy.run_pod("newborn", host_network=True)
    monkeypatch.setattr(kubelet, "_STEADY_SECONDS", 0)
    again = Job(clock=Clock(300, memo=job.clock.memo))
    switch_runtime("crun", again, consent=True)
    assert (len(again.values["pods"]), busy.pod_names(), busy.events.count(f"start {CRIO}")) == (3, ["newborn"], 1)


def test_the_number_of_crictl_calls_does_not_grow_with_the_pods(busy):
    def calls(runtime, pods):
        for index in range(pods):
            busy.run_pod(f"pod-{index}", host_network=index % 2 == 0)
        busy.events.clear()
        assert len(switch(runtime).values["pods"]) >= pods
        return sum(event.startswith("crictl") for event in busy.events)

    assert calls("crun", 2) == calls("runc", 250) <= 12
    assert list(busy.processes()) == [1]


def test_a_node_that_does_not_report_in_gets_its_old_runtime_back(busy, converge, monkeypatch):
    def probe_node(api, name, *, ready, since):
        assert since
        return f"node {name} to be Ready" if busy.default_runtime == "crun" else None

    monkeypatch.setattr(install, "probe_node", probe_node)
    with pytest.raises(SlipwayError, match="waiting for node one to be Ready"):
        converge(runtime_switch=True, node={"name": "one", "ready": True, "kubectl": ["kubectl"], "kubeconfig": None})
    assert_works(busy, "runc")
