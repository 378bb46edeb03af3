"""Starts moto with our CloudFormation, and sets up the account that a user would bring."""

import functools
import logging
import os
import threading
import uuid
from contextlib import contextmanager

import boto3
from moto import backends
from moto.cloudformation.responses import CloudFormationResponse
from moto.core import responses
from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.elb.models import LoadBalancer
from moto.moto_api._internal.models import moto_api_backend
from moto.s3.models import FakeBucket, PublicAccessBlock
from moto.server import ThreadedMotoServer

from tests.lab.network import assert_no_uplink, free_port

from .cloudformation import CloudFormation, Refusal
from .template import TemplateError

REGION = "eu-west-1"
BASE_DOMAIN = "example.com"


def environment(url):
    """Keeps boto3 from the machine's own AWS files, and from anything but `url`."""
    return {
        "AWS_ACCESS_KEY_ID": "AKIATESTTESTTESTTEST",
        "AWS_SECRET_ACCESS_KEY": "not-a-real-secret-access-key",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "2",
        "NO_PROXY": "127.0.0.1",
    }


class Account:
    def __init__(self, url):
        self.url = url
        keys = environment(url)
        session = boto3.Session(keys["AWS_ACCESS_KEY_ID"], keys["AWS_SECRET_ACCESS_KEY"], region_name=REGION)
        making = threading.Lock()

        @functools.cache
        def client(service):
            with making:
                return session.client(service, endpoint_url=url)

        self.client = client
        # Held while CloudFormation works. moto would show another thread a half-made instance.
        self.building = threading.Lock()
        self.cloudformation = CloudFormation(client, REGION)

    def reset(self):
        moto_api_backend.reset()
        self.cloudformation = CloudFormation(self.client, REGION)

    def add_image(self, name, **tags):
        ec2 = self.client("ec2")
        image = ec2.register_image(Name=name)["ImageId"]
        # moto's RegisterImage drops these two.
        stored = ec2_backends[CloudFormation.account][REGION].amis[image]
        stored.architecture, stored.root_device_name = "x86_64", "/dev/xvda"
        if tags:
            ec2.create_tags(Resources=[image], Tags=[{"Key": key, "Value": value} for key, value in tags.items()])
        return image

    def add_bucket(self, name):
        self.client("s3").create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION})

    def add_zone(self, name, vpc=None):
        private = {"VPC": {"VPCId": vpc, "VPCRegion": REGION}, "HostedZoneConfig": {"PrivateZone": True}} if vpc else {}
        made = self.client("route53").create_hosted_zone(Name=name, CallerReference=uuid.uuid4().hex, **private)
        return made["HostedZone"]["Id"].split("/")[-1]

    def add_record(self, zone, name, value):
        record = {"Name": name, "Type": "CNAME", "TTL": 60, "ResourceRecords": [{"Value": value}]}
        batch = {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": record}]}
        self.client("route53").change_resource_record_sets(HostedZoneId=zone, ChangeBatch=batch)

    def records(self, zone):
        listed = self.client("route53").list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
        return {
            item["Name"].replace("\\052", "*").rstrip("."): item for item in listed if item["Type"] not in ("NS", "SOA")
        }

    def add_network(self, letters="cab"):
        """Returns the VPC, its private subnets and its public subnets. It also has a subnet that is not for us."""
        ec2 = self.client("ec2")
        vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
        ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
        gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        ec2.attach_internet_gateway(VpcId=vpc, InternetGatewayId=gateway)
        blocks = (f"10.1.{number}.0/24" for number in range(256))

        def subnets(letters, **way_out):
            table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
            ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **way_out)
            made = [
                ec2.create_subnet(VpcId=vpc, CidrBlock=next(blocks), AvailabilityZone=REGION + letter)
                for letter in letters
            ]
            for reply in made:
                ec2.associate_route_table(RouteTableId=table, SubnetId=reply["Subnet"]["SubnetId"])
            return [reply["Subnet"]["SubnetId"] for reply in made]

        public = subnets(letters[::-1], GatewayId=gateway)
        nat = ec2.create_nat_gateway(SubnetId=public[0])["NatGateway"]["NatGatewayId"]
        subnets(letters[0], NatGatewayId=nat)
        return vpc, subnets(letters, NatGatewayId=nat), public

    def instances(self):
        """Those that have not been terminated."""
        listed = self.client("ec2").describe_instances()["Reservations"]
        return [item for entry in listed for item in entry["Instances"] if item["State"]["Name"] != "terminated"]

    def contents(self):
        """Everything that a cluster could leave behind or harm, in a form that can be compared."""
        ec2, iam, elbv2, s3 = map(self.client, ("ec2", "iam", "elbv2", "s3"))

        def ids(reply, key, field):
            return sorted(item[field] for item in reply[key] if item.get("State") != "deleted")

        zones = ids(self.client("route53").list_hosted_zones(), "HostedZones", "Id")
        return {
            "stacks": sorted(stack.name for stack in self.cloudformation.stacks if stack.status != "DELETE_COMPLETE"),
            "change sets": sorted(self.cloudformation.change_sets),
            "instances": sorted(item["InstanceId"] for item in self.instances()),
            "volumes": ids(ec2.describe_volumes(), "Volumes", "VolumeId"),
            "vpcs": ids(ec2.describe_vpcs(), "Vpcs", "VpcId"),
            "subnets": {
                item["SubnetId"]: sorted(map(str, item.get("Tags", []))) for item in ec2.describe_subnets()["Subnets"]
            },
            "groups": ids(ec2.describe_security_groups(), "SecurityGroups", "GroupId"),
            "addresses": ids(ec2.describe_addresses(), "Addresses", "AllocationId"),
            "nat gateways": ids(ec2.describe_nat_gateways(), "NatGateways", "NatGatewayId"),
            "launch templates": ids(ec2.describe_launch_templates(), "LaunchTemplates", "LaunchTemplateId"),
            "roles": ids(iam.list_roles(), "Roles", "RoleName"),
            "profiles": ids(iam.list_instance_profiles(), "InstanceProfiles", "InstanceProfileName"),
            "balancers": ids(elbv2.describe_load_balancers(), "LoadBalancers", "LoadBalancerName"),
            "classic balancers": ids(
                self.client("elb").describe_load_balancers(), "LoadBalancerDescriptions", "DNSName"
            ),
            "target groups": ids(elbv2.describe_target_groups(), "TargetGroups", "TargetGroupName"),
            "zones": {zone: self.records(zone) for zone in zones},
            "buckets": {
                name: s3.list_objects_v2(Bucket=name)["KeyCount"] for name in ids(s3.list_buckets(), "Buckets", "Name")
            },
        }


def _replace_cloudformation(account):
    """moto still reads the requests and writes the replies."""

    def handle(response, operation):
        try:
            with account.building:
                return ActionResult(getattr(account.cloudformation, operation)(response._get_params()) or {})
        except (Refusal, TemplateError) as error:
            raise ServiceException(getattr(error, "code", "ValidationError"), str(error)) from error

    CloudFormationResponse.RESPONSE_KEY_PATH_TO_TRANSFORMER = {}
    for operation, method in vars(CloudFormation).items():
        if callable(method) and not operation.startswith("_") and operation != "stack":
            setattr(CloudFormationResponse, operation, functools.partialmethod(handle, operation))


def _patch_moto():
    # AWS gives a classic balancer the id of its hosted zone, and blocks public access to every new bucket.
    LoadBalancer.canonical_hosted_zone_name_id = "Z32O12XQLNTSW2"
    begin = FakeBucket.__init__

    def begin_blocked(bucket, *arguments, **options):
        begin(bucket, *arguments, **options)
        bucket.public_access_block = PublicAccessBlock(*["true"] * 4)

    FakeBucket.__init__ = begin_blocked
    # These two are a third of the cost of every request.
    services = list(backends.list_of_moto_modules())
    backends.list_of_moto_modules = lambda: services
    responses.method_names_from_class = functools.cache(responses.method_names_from_class)


@contextmanager
def aws_account():
    assert_no_uplink()
    os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    account = Account(f"http://127.0.0.1:{port}")
    _replace_cloudformation(account)
    _patch_moto()
    try:
        yield account
    finally:
        server.stop()
