"""A strict stand-in for openshift-install on AWS. Usage: installer.py VERSION KUBECONFIG ARGUMENT...

It refuses what the real one refuses, consumes its inputs as that does, and writes manifests that, uncorrected, refer to
infrastructure that does not exist. KUBECONFIG is handed out as the new cluster's.
"""

import base64
import ipaddress
import json
import os
import secrets
import shutil
import sys
from pathlib import Path

import boto3
import yaml

STATE = ".openshift_install_state.json"
_KEYS = {"apiVersion", "metadata", "baseDomain", "publish", "credentialsMode", "controlPlane", "compute", "networking"}
_KEYS |= {"platform", "pullSecret", "sshKey", "proxy", "fips", "imageDigestSources", "additionalTrustBundle"}
_PLATFORM_KEYS = {"region", "userTags", "hostedZone", "subnets", "lbType"}
_POOL_KEYS = {"type", "zones", "rootVolume", "amiID", "metadataService"}


def demand(condition, complaint):
    if not condition:
        sys.exit(f"level=fatal msg={complaint}")


def _subnets(config, minor, ec2):
    """The private subnets by zone, once all that are listed have passed."""
    platform, external = config["platform"]["aws"], config.get("publish", "External") == "External"
    demand(not set(platform) - _PLATFORM_KEYS - ({"vpc"} if minor >= 19 else set()), "unknown field in platform.aws")
    listed = platform.get("vpc", {}).get("subnets") or [{"id": item} for item in platform["subnets"]]
    roles = {item["id"]: {role["type"] for role in item.get("roles", [])} for item in listed}
    found = {item["SubnetId"]: item for item in ec2.describe_subnets(SubnetIds=list(roles))["Subnets"]}
    public = {
        link.get("SubnetId")
        for table in ec2.describe_route_tables()["RouteTables"]
        for link in table["Associations"]
        if any(route.get("GatewayId", "").startswith("igw-") for route in table["Routes"])
    }
    networks = [ipaddress.ip_network(entry["cidr"]) for entry in config["networking"]["machineNetwork"]]
    for item in found.values():
        inside = any(ipaddress.ip_network(item["CidrBlock"]).subnet_of(network) for network in networks)
        demand(inside, "subnet's CIDR range start is outside of the specified machine networks")
    private = {item["AvailabilityZone"]: name for name, item in found.items() if name not in public}
    public_zones = {item["AvailabilityZone"] for name, item in found.items() if name in public}
    demand(not external or public_zones >= set(private), "No public subnet provided for zones")
    if any(roles.values()):
        wants_public = {
            "ClusterNode": False,
            "ControlPlaneInternalLB": False,
            "IngressControllerLB": external,
            "BootstrapNode": external,
        }
        wants_public.update({"ControlPlaneExternalLB": True} if external else {})
        demand(
            set().union(*roles.values()) == set(wants_public) and all(roles.values()),
            "subnet roles are missing or not allowed",
        )
        for role, wanted in wants_public.items():
            holders = [name for name in roles if role in roles[name]]
            demand(
                all((name in public) == wanted for name in holders),
                f"a subnet has role {role}, but is of the wrong type",
            )
            zones = sorted(found[name]["AvailabilityZone"] for name in holders)
            demand(
                role == "BootstrapNode" or zones == sorted(private), f"the zones of {role} are not those of the nodes"
            )
    elif minor >= 19:
        vpc = [{"Name": "vpc-id", "Values": [next(iter(found.values()))["VpcId"]]}]
        others = [item for item in ec2.describe_subnets(Filters=vpc)["Subnets"] if item["SubnetId"] not in found]
        demand(
            all("kubernetes.io/cluster/" in str(item.get("Tags")) for item in others), "additional subnets without tag"
        )
    return private


def _machine(config, pool, infra, zone, subnet):
    settings = pool["platform"]["aws"]
    provider = {
        "ami": {"id": settings.get("amiID") or _image(config["platform"]["aws"]["region"])},
        "instanceType": settings["type"],
        "placement": {"availabilityZone": zone},
        "subnet": {"id": subnet},
        "iamInstanceProfile": {"id": f"{infra}-{pool['name']}-profile"},
        "securityGroups": [
            {"filters": [{"name": "tag:Name", "values": [f"{infra}-{name}"]}]} for name in ("node", "lb")
        ],
        "tags": [{"name": f"kubernetes.io/cluster/{infra}", "value": "owned"}],
    }
    return {"providerSpec": {"value": provider}}


def _object(api, kind, name, **rest):
    namespace = {"namespace": "openshift-machine-api"} if api.startswith("machine.") else {}
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **namespace}, **rest}


def _manifests(config, infra, private):
    platform, masters, workers = config["platform"]["aws"], config["controlPlane"], config["compute"][0]
    for pool in (masters, workers):
        demand(not set(pool["platform"]["aws"]) - _POOL_KEYS, "unknown field in a machine pool")
        demand(set(pool["platform"]["aws"]["zones"]) <= set(private), "No subnets provided for zones")
    lookup = {"tags": {"Name": f"{infra}-int", f"kubernetes.io/cluster/{infra}": "owned"}}
    dns = {"baseDomain": f"{config['metadata']['name']}.{config['baseDomain']}", "privateZone": lookup}
    if config.get("publish", "External") == "External":
        zones = boto3.client("route53", platform["region"]).list_hosted_zones()["HostedZones"]
        named = [
            zone for zone in zones if zone["Name"] == f"{config['baseDomain']}." and not zone["Config"]["PrivateZone"]
        ]
        demand(named, f"getting public zone for {config['baseDomain']}: no public route53 zone found")
        dns["publicZone"] = {"id": named[0]["Id"].split("/")[-1]}
    api, machine_api = "config.openshift.io/v1", "machine.openshift.io/v1beta1"
    status = {"infrastructureName": infra, "platformStatus": {"aws": {"region": platform["region"]}}}
    files = {
        "manifests/cluster-infrastructure-02-config.yml": _object(api, "Infrastructure", "cluster", status=status),
        "manifests/cluster-dns-02-config.yml": _object(api, "DNS", "cluster", spec=dns),
        "manifests/cluster-scheduler-02-config.yml": _object(
            api, "Scheduler", "cluster", spec={"mastersSchedulable": not workers["replicas"]}
        ),
        "openshift/99_openshift-machine-api_master-control-plane-machine-set.yaml": _object(
            "machine.openshift.io/v1", "ControlPlaneMachineSet", "cluster"
        ),
        "openshift/99_openshift-cluster-api_worker-user-data-secret.yaml": _object("v1", "Secret", "worker-user-data"),
        "openshift/99_openshift-machineconfig_99-worker-ssh.yaml": _object(
            "machineconfiguration.openshift.io/v1", "MachineConfig", "99-worker-ssh"
        ),
    }
    for number in range(masters["replicas"]):
        files[f"openshift/99_openshift-cluster-api_master-machines-{number}.yaml"] = _object(
            machine_api, "Machine", f"{infra}-master-{number}"
        )
    zones = workers["platform"]["aws"]["zones"]
    for number, zone in enumerate(zones):
        name = f"{infra}-worker-{zone}"
        labels = {"machine.openshift.io/cluster-api-machineset": name}
        spec = {
            "replicas": workers["replicas"] // len(zones) + (number < workers["replicas"] % len(zones)),
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": _machine(config, workers, infra, zone, private[zone])},
        }
        files[f"openshift/99_openshift-cluster-api_worker-machineset-{number}.yaml"] = _object(
            machine_api, "MachineSet", name, spec=spec
        )
    return files


def _image(region):
    return boto3.client("ec2", region).describe_images(Filters=[{"Name": "name", "Values": ["rhcos"]}])["Images"][0][
        "ImageId"
    ]


def create_manifests(directory, version, _):
    demand(not (directory / STATE).exists(), "the directory holds the state of an earlier attempt")
    config = yaml.safe_load((directory / "install-config.yaml").read_text())
    demand(not set(config) - _KEYS, f"failed to unmarshal install-config.yaml: unknown field {set(config) - _KEYS}")
    demand(json.loads(config["pullSecret"]).get("auths"), "pullSecret: Invalid value: auths required")
    temporary = os.environ.get("AWS_SESSION_TOKEN") and config.get("credentialsMode") != "Manual"
    demand(not temporary, "AWS credentials provided by EnvConfigCredentials are not valid for default credentials mode")
    private = _subnets(config, int(version.split(".")[1]), boto3.client("ec2", config["platform"]["aws"]["region"]))
    infra = f"{config['metadata']['name'][:21].rstrip('-')}-{secrets.token_hex(3)[:5]}"
    for path, item in _manifests(config, infra, private).items():
        (directory / path).parent.mkdir(exist_ok=True)
        (directory / path).write_text(yaml.safe_dump(item))
    (directory / STATE).write_text(json.dumps({"config": config, "infra": infra}))
    (directory / "install-config.yaml").unlink()


def create_ignition_configs(directory, _, kubeconfig):
    demand((directory / "manifests").is_dir(), "the manifests have not been created")
    state = json.loads((directory / STATE).read_text())
    config, infra = state["config"], state["infra"]
    domain = f"{config['metadata']['name']}.{config['baseDomain']}"
    contents = {str(path.relative_to(directory)): path.read_bytes() for path in directory.glob("*/*")}
    contents["install-config.json"] = json.dumps(config).encode()
    files = [
        {"path": f"/opt/openshift/{path}", "contents": {"source": f"data:;base64,{base64.b64encode(content).decode()}"}}
        for path, content in contents.items()
    ]
    place = {"region": config["platform"]["aws"]["region"], "identifier": [{f"kubernetes.io/cluster/{infra}": "owned"}]}
    documents = {
        "bootstrap.ign": {"ignition": {"version": "3.2.0"}, "storage": {"files": files}},
        "metadata.json": {
            "clusterName": config["metadata"]["name"],
            "infraID": infra,
            "aws": {**place, "clusterDomain": domain},
        },
    }
    for role in ("master", "worker"):
        merge = [{"source": f"https://api-int.{domain}:22623/config/{role}"}]
        documents[f"{role}.ign"] = {"ignition": {"version": "3.2.0", "config": {"merge": merge}}}
    for name, document in documents.items():
        (directory / name).write_text(json.dumps(document))
    for folder in ("manifests", "openshift"):
        shutil.rmtree(directory / folder)
    (directory / "auth").mkdir()
    shutil.copy(kubeconfig, directory / "auth/kubeconfig")
    (directory / "auth/kubeadmin-password").write_text(secrets.token_urlsafe())


def print_stream(*_):
    region = os.environ["AWS_REGION"]
    print(
        json.dumps({"architectures": {"x86_64": {"images": {"aws": {"regions": {region: {"image": _image(region)}}}}}}})
    )


def destroy_cluster(directory, *_):
    """Where the real one would try for ever, this one fails."""
    place = json.loads((directory / "metadata.json").read_text())["aws"]
    ((key, value),) = place["identifier"][0].items()
    ec2, elb = (boto3.client(service, place["region"]) for service in ("ec2", "elb"))
    owned = [{"Name": f"tag:{key}", "Values": [value]}]
    for entry in ec2.describe_instances(Filters=owned)["Reservations"]:
        ec2.terminate_instances(InstanceIds=[item["InstanceId"] for item in entry["Instances"]])
    for item in elb.describe_load_balancers()["LoadBalancerDescriptions"]:
        if {"Key": key, "Value": value} in elb.describe_tags(LoadBalancerNames=[item["LoadBalancerName"]])[
            "TagDescriptions"
        ][0]["Tags"]:
            elb.delete_load_balancer(LoadBalancerName=item["LoadBalancerName"])
    for item in ec2.describe_volumes(Filters=owned)["Volumes"]:
        ec2.delete_volume(VolumeId=item["VolumeId"])
    for item in ec2.describe_security_groups(Filters=owned)["SecurityGroups"]:
        rules = [group["IpPermissions"] for group in ec2.describe_security_groups()["SecurityGroups"]]
        demand(
            item["GroupId"] not in str(rules), f"DependencyViolation: resource {item['GroupId']} has a dependent object"
        )
        ec2.delete_security_group(GroupId=item["GroupId"])
    for item in ec2.describe_tags(Filters=[{"Name": "key", "Values": [key]}, {"Name": "value", "Values": ["shared"]}])[
        "Tags"
    ]:
        ec2.delete_tags(Resources=[item["ResourceId"]], Tags=[{"Key": key}])
    (directory / "metadata.json").unlink()


COMMANDS = {
    "create manifests": create_manifests,
    "create ignition-configs": create_ignition_configs,
    "coreos print-stream-json": print_stream,
    "destroy cluster": destroy_cluster,
}

if __name__ == "__main__":
    version, kubeconfig, *words, option = sys.argv[1:]
    demand(" ".join(words) in COMMANDS and option.startswith("--dir="), f"unknown command {words}")
    COMMANDS[" ".join(words)](Path(option.removeprefix("--dir=")), version, kubeconfig)
