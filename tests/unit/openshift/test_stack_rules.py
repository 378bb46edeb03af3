import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._openshift import stack_rules
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.stack_rules import Condition, Parameters, Stack
from botocore.session import get_session

MASTERS = Stack("s", "CREATE_COMPLETE", tags={"slipway.k8s/stack": "control_plane"})
INFRA = Stack("s", "CREATE_COMPLETE", tags={"slipway.k8s/stack": "infra"})


def change(kind, action, replacement=None):
    item = {"LogicalResourceId": "Thing", "ResourceType": f"AWS::{kind}", "Action": action}
    return {**item, "Replacement": replacement} if replacement else item


def is_refused(stack, item, *, allow=False):
    try:
        stack_rules.require_harmless(stack, [item], Parameters({}), allow_disruption=allow)
    except SlipwayError:
        return True
    return False


def test_every_status_that_aws_has_is_understood():
    statuses = get_session().get_service_model("cloudformation").shape_for("StackStatus").enum
    by_condition = {
        condition: {item for item in statuses if Stack("s", item).condition is condition} for condition in Condition
    }
    assert by_condition[Condition.STUCK] == {"DELETE_FAILED", "IMPORT_ROLLBACK_FAILED"}
    assert by_condition[Condition.BUSY] == {item for item in statuses if item.endswith("IN_PROGRESS")} - {
        "REVIEW_IN_PROGRESS"
    }
    assert all(
        Stack("s", status).deployed for status in by_condition[Condition.USABLE] | by_condition[Condition.ROLLBACK_DUE]
    )
    assert not any(Stack("s", status).deployed for status in by_condition[Condition.NEVER_CREATED])


@pytest.mark.parametrize(
    ("action", "replacement", "refused"),
    [
        ("Add", None, False),
        ("Modify", "False", False),
        ("Modify", "True", True),
        ("Modify", "Conditional", True),
        ("Modify", None, True),
        ("Remove", None, True),
        ("Dynamic", None, True),
    ],
)
def test_no_option_lets_a_master_go(action, replacement, refused):
    assert is_refused(MASTERS, change("EC2::Instance", action, replacement), allow=True) == refused


def test_other_disruptions_need_consent():
    balancer = change("ElasticLoadBalancingV2::LoadBalancer", "Modify", "True")
    assert is_refused(INFRA, balancer)
    assert not is_refused(INFRA, balancer, allow=True)
    assert not is_refused(INFRA, change("EC2::SecurityGroupIngress", "Remove"))


def test_parameters_by_precedence():
    declared = [
        {"ParameterKey": "Given", "DefaultValue": "default"},
        {"ParameterKey": "Offered", "DefaultValue": "default"},
        {"ParameterKey": "Dropped", "DefaultValue": "default"},
        {"ParameterKey": "Deployed"},
        {"ParameterKey": "Secret", "NoEcho": True},
        {"ParameterKey": "Ami", "ParameterType": "AWS::EC2::Image::Id"},
        {"ParameterKey": "Absent"},
    ]
    chosen = stack_rules.choose_parameters(
        declared,
        given={"Given": ["a", 1], "Ami": "new"},
        offered={"Given": "offered", "Offered": False, "Unknown": "ignored"},
        deployed={"Dropped": "old", "Deployed": "old", "Secret": "****", "Ami": "old"},
    )
    assert chosen.values == {"Given": "a,1", "Offered": "false", "Dropped": "default", "Deployed": "old", "Ami": "old"}
    assert (chosen.kept, chosen.pinned, chosen.missing) == (("Secret",), ("Ami",), ("Absent",))


def test_events_are_read_no_further_back_than_the_last_operation():
    def newest_first():
        yield {"StackId": "id", "PhysicalResourceId": "nested", "ResourceStatus": "CREATE_IN_PROGRESS"}
        yield {"StackId": "id", "PhysicalResourceId": "id", "ResourceStatus": "UPDATE_IN_PROGRESS"}
        raise AssertionError("a further page was asked for")

    assert [event["PhysicalResourceId"] for event in stack_rules.last_operation(newest_first())] == ["id", "nested"]


@pytest.mark.parametrize("key", ["kubernetes.io/cluster/prod-x7k2p", "Name", "aws:x", "infraid", "k" * 129])
def test_tags_that_must_not_reach_every_resource(key):
    assert len(stack_rules.tag_problems({key: "owned", "team": "web"})) == 1
