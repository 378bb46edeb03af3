"""Runs that are cut off, fail, or come too late."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.integration.openshift.controller import Failed, Killed
from tests.standins.openshift import api

EXECUTE = "cloudformation:ExecuteChangeSet"


def cut_after_every_write(controller, run):
    """Each run dies right after the first write that no run has died after. Returns the number of cuts."""
    survived = Counter()

    def is_new(write):
        position = (write, *sorted(stack.name for stack in controller.world.account.cloudformation.stacks))
        # A write that a resumed run must repeat would otherwise stop every run.
        repeats = write.startswith(("openshift-install", "s3:")) or "ChangeSet" in write
        survived[position] += 1
        return survived[position] == 1 or not repeats

    controller.kill_after = is_new
    for cuts in range(100):
        try:
            run()
        except Killed:
            controller.world.cluster.tick()
        else:
            controller.kill_after = lambda write: False
            return cuts
    raise AssertionError("the runs make no progress")


def record_path(controller):
    return Path(controller.variables["ocp_upi_state_dir"], "prod/slipway.json")


def age_record(controller, hours):
    record = json.loads(record_path(controller).read_text())
    record_path(controller).write_text(json.dumps({**record, "created": record["created"] - hours * 3600}))
    return record["infra_id"]


def test_cut_after_every_write(controller, world, account):
    controller.variables.update(ocp_upi_state_bucket="our-clusters", ocp_upi_workers=1, ocp_upi_timeout=900)
    account.add_bucket("our-clusters")
    before = account.contents()
    account.cloudformation.pace = 5
    assert cut_after_every_write(controller, controller.install) > 35

    made = Counter(stack.name for stack in account.cloudformation.stacks)
    assert set(made.values()) == {1}
    assert len(account.instances()) == 3 + 1
    assert (account.contents()["change sets"], account.contents()["buckets"]) == ([], {"our-clusters": 1})
    assert controller.install().writes == []

    assert cut_after_every_write(controller, controller.destroy) > 20
    assert account.contents() == before
    assert list(record_path(controller).parents[1].iterdir()) == []


@pytest.mark.usefixtures("state_only_here")
def test_old_ignition_is_made_anew_only_while_nothing_is_launched(controller, world, account):
    account.cloudformation.faults["CREATE", "Bootstrap"] = "You have requested more vCPU capacity than your limit"
    with pytest.raises(Failed, match=r"(?s)Bootstrap \(AWS::EC2::Instance\) failed first.*vCPU capacity"):
        controller.install()
    old = age_record(controller, 13)
    account.cloudformation.pace = 2
    account.cloudformation.faults = {("CREATE", "Master1"): "There is no capacity in this zone"}
    controller.variables["ocp_upi_timeout"] = 900
    assert "its certificates are 13 hours old" in controller.install(check=True).changes[0]
    with pytest.raises(Failed, match="no capacity"):
        controller.install()
    assert old not in str(account.contents())

    account.cloudformation.faults, account.cloudformation.pace = {}, None
    new = age_record(controller, 25)
    with pytest.raises(Failed, match="expired before its masters were launched"):
        controller.install()
    age_record(controller, -12)
    assert controller.install().result["pending_requests"] == {}
    assert age_record(controller, 0) == new != old


@pytest.mark.usefixtures("state_only_here")
def test_failures_say_why_and_can_be_resumed(controller, world, account):
    before = account.contents()
    world.cluster.bootstrap_works = False
    with pytest.raises(Failed, match="Gave up after 120 s of waiting for the masters to take over") as failure:
        controller.install()
    bootstrap = account.cloudformation.stack("openshift-prod-bootstrap").outputs["BootstrapPrivateIp"]
    assert f"MachineConfig target {bootstrap} is healthy" in str(failure.value)
    assert f"gather bootstrap --dir {record_path(controller).parent} --bootstrap {bootstrap} --master" in str(
        failure.value
    )
    assert any("s: waiting for the masters" in line for line in controller.last.printed)

    world.cluster.bootstrap_works, world.cluster.machine_fault = True, "error launching instance: quota exceeded"
    with pytest.raises(
        Failed, match=r"(?s)3 of the workers' Machines have failed.*is Failed. error launching instance"
    ):
        controller.install()
    assert "openshift-prod-bootstrap" not in account.contents()["stacks"]

    world.cluster.machine_fault = ""
    world.kube.delete(api.MACHINES)
    assert not any("bootstrap" in change for change in controller.install().changes)

    # Without its state, with a record of the user's in its zone, and with the public *.apps pointed elsewhere.
    zone = account.cloudformation.stack("openshift-prod-infra").outputs["PrivateZoneId"]
    account.add_record(zone, "db.prod.example.com", "db.example.net")
    controller.variables["ocp_upi_state_dir"] += "-lost"
    with pytest.raises(
        Failed, match=r"(?s)PrivateZone .* failed first.*still has the CNAME record db.prod.example.com"
    ):
        controller.destroy()
    assert set(account.records(zone)) == {"db.prod.example.com"}
    change = {"Action": "DELETE", "ResourceRecordSet": account.records(zone)["db.prod.example.com"]}
    account.client("route53").change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [change]})
    account.add_record(world.public_zone, "*.apps.prod.example.com", "cdn.example.net")
    assert "it points to cdn.example.net" in controller.destroy().warnings[0]
    assert "*.apps.prod.example.com" in account.records(world.public_zone)
    assert {**account.contents(), "zones": None} == {**before, "zones": None}


def test_every_problem_of_the_account_is_named_before_anything_is_made(controller, world, account, monkeypatch):
    account.add_record(world.public_zone, "api.prod.example.com", "old-cluster.example.net")
    account.add_zone("prod.example.com", world.vpc)
    account.client("ec2").modify_vpc_attribute(VpcId=world.vpc, EnableDnsHostnames={"Value": False})
    account.add_bucket("open-to-all")
    account.client("s3").delete_public_access_block(Bucket="open-to-all")
    # As AWX names it.
    monkeypatch.setenv("AWS_SECURITY_TOKEN", "of-an-instance-role")
    controller.variables.update(
        ocp_upi_public_subnets=[world.public_subnets[0], "subnet-0123456789abcdef0"],
        ocp_upi_master_type="t3.medium",
        ocp_upi_worker_type="m6g.large",
        ocp_upi_bootstrap_type="m99.huge",
        ocp_upi_ami="ami-01234567",
        ocp_upi_state_bucket="open-to-all",
    )
    with pytest.raises(Failed) as failure:
        controller.install()
    assert controller.last.writes == []
    for expected in (
        "already has api.prod.example.com, pointing to old-cluster.example.net",  # O10
        "set ocp_upi_credentials_mode to Manual",  # O9
        "already serves prod.example.com",
        "open-to-all does not block all public access",
        "has enableDnsHostnames off",
        "subnet-0123456789abcdef0 does not exist in eu-west-1",
        "ocp_upi_public_subnets has none in eu-west-1a, eu-west-1c",
        "t3.medium is too small",
        "m6g.large cannot run amd64",
        "m99.huge is not offered in eu-west-1a",
        "No x86_64 image with image-id=ami-01234567",
    ):
        assert expected in str(failure.value)


def test_manual_credentials_take_the_output_of_ccoctl(controller, world, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_SECURITY_TOKEN", "of-an-instance-role")
    (tmp_path / "ccoctl/manifests").mkdir(parents=True)
    (tmp_path / "ccoctl/manifests/authentication.yaml").write_text("kind: Authentication")
    controller.variables.update(
        ocp_upi_credentials_mode="manual",
        ocp_upi_extra_assets=str(tmp_path / "ccoctl"),
        ocp_upi_install_config={"networking": {"serviceNetwork": ["172.31.0.0/16"]}},
        https_proxy="http://proxy.example.com:3128",
    )
    controller.install_until(EXECUTE, 3)
    world.cluster.tick()
    config = world.cluster.files["install-config.json"]
    assert (config["credentialsMode"], config["proxy"]) == ("Manual", {"httpsProxy": "http://proxy.example.com:3128"})
    assert config["networking"] == {"serviceNetwork": ["172.31.0.0/16"], "machineNetwork": [{"cidr": "10.1.0.0/16"}]}
    assert world.cluster.manifests("Authentication")


def test_a_download_that_fails_its_checksum_stops_the_run(controller, tmp_path):
    controller.variables["slipway_artifacts"] = str(tmp_path / "artifacts")
    controller.variables["slipway_checksums"] = {"openshift-install-4.20.8-amd64": "0" * 63 + "a"}
    with pytest.raises(Failed, match="but should have 0000"):
        controller.install()
    assert controller.last.writes == []
    assert [path for path in (tmp_path / "artifacts").rglob("*") if path.is_file()] == []


@pytest.mark.usefixtures("state_only_here")
def test_destroy_wants_the_name_and_the_right_domain(controller, account):
    controller.install_until(EXECUTE, 2)
    built = account.contents()
    with pytest.raises(Failed, match="-e slipway_confirm=prod`"):
        controller.destroy(confirm="production")
    controller.variables.update(ocp_upi_base_domain="example.org")
    controller.variables["ocp_upi_state_dir"] += "-of-another-team"
    with pytest.raises(Failed, match=r"in this account is prod\.example\.com, not prod\.example\.org"):
        controller.destroy(confirm="staging, PROD")
    assert account.contents() == built


def test_consent_counts_only_as_an_extra_variable(controller, account):
    controller.variables.update(ocp_upi_workers_by="stack", ocp_upi_workers=2)
    controller.install()
    built = account.contents()
    controller.variables.update(ocp_upi_workers=1, ocp_upi_allow_disruption=True, slipway_confirm="prod")
    for run in (controller.install, lambda: controller.stack("workers"), lambda: controller.destroy(confirm=None)):
        with pytest.raises(Failed, match=r"(?s)slipway_confirm is a consent.*ocp_upi_allow_disruption is a consent"):
            run()
        assert controller.last.writes == []

    controller.variables.update(ocp_upi_allow_disruption=False, slipway_confirm=None)
    with pytest.raises(Failed, match="-e ocp_upi_allow_disruption=true"):
        controller.install()
    assert account.contents() == built
    controller.extra_vars["ocp_upi_allow_disruption"] = "true"
    assert "update stack openshift-prod-workers" in controller.install().changes
