"""Answers of AWS that moto never gives, scripted with botocore."""

import os
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._openshift import change_sets, stacks
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.aws import Aws
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.stack_rules import Parameters, Stack
from botocore.awsrequest import AWSResponse
from botocore.stub import Stubber

NOW = datetime(2026, 1, 1, tzinfo=timezone.utc)
DEPLOYED = Stack("s", "CREATE_COMPLETE", id="stack-id", tags={"slipway.k8s/stack": "control_plane"})
WANTED = change_sets.Wanted("s", change_sets.Template({"TemplateBody": "{}"}, [], True), Parameters({}), {})


@pytest.fixture
def aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    # As AWX sets them.
    for name, value in {
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "key",
        "AWS_SECURITY_TOKEN": "token",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    return Aws({"endpoint_url": "http://127.0.0.1:9"})


@pytest.fixture
def script(aws):
    with Stubber(aws.client("cloudformation")) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


def begin(script):
    script.add_response("list_change_sets", {})
    script.add_response("create_change_set", {"Id": "change-set", "StackId": "stack-id"})


def expect_removal(script):
    script.add_response(
        "delete_change_set", {"ResponseMetadata": {"HTTPStatusCode": 200}}, {"ChangeSetName": "change-set"}
    )


def described(status):
    return {"Stacks": [{"StackName": "s", "StackId": "stack-id", "StackStatus": status, "CreationTime": NOW}]}


def test_the_installer_gets_awxs_token_under_the_name_that_it_reads(aws):
    assert (aws.environment()["AWS_SESSION_TOKEN"], aws.environment()["AWS_REGION"]) == ("token", "eu-west-1")


def test_an_unknown_profile_is_a_message(aws):
    with pytest.raises(SlipwayError, match=r"profile \(nobody\) could not be found"):
        Aws({"profile": "nobody"})


@pytest.mark.parametrize(("refusals", "outcome"), [(9, "does not exist"), (10, "Rate exceeded")])
def test_throttling_is_tried_ten_times(aws, refusals, outcome):
    answers = [("Throttling", "Rate exceeded")] * refusals + [("ValidationError", "Stack does not exist")]

    def answer(request, **_):
        body = "<ErrorResponse><Error><Code>{}</Code><Message>{}</Message></Error></ErrorResponse>".format(
            *answers.pop(0)
        )
        return AWSResponse(request.url, 400, {}, SimpleNamespace(stream=lambda: [body.encode()]))

    aws.client("cloudformation").meta.events.register("before-send", answer)
    with pytest.raises(SlipwayError, match=outcome):
        aws.call("cloudformation", "describe_stacks", StackName="s")


def test_no_updates_as_an_error_is_no_change(aws, script):
    script.add_response("list_change_sets", {})
    script.add_client_error("create_change_set", "ValidationError", "No updates are to be performed.")
    change_sets.converge(aws, DEPLOYED, WANTED, job := Job())
    assert job.changes == []


def test_a_replacement_on_the_second_page_is_refused(aws, script):
    item = {"Action": "Modify", "LogicalResourceId": "Master2", "ResourceType": "AWS::EC2::Instance"}
    begin(script)
    for reply in (
        {"Status": "CREATE_IN_PROGRESS"},
        {"Status": "CREATE_COMPLETE"},
        {"Changes": [{"ResourceChange": {**item, "Replacement": "False"}}], "NextToken": "more"},
        {"Changes": [{"ResourceChange": {**item, "Replacement": "Conditional"}}]},
    ):
        script.add_response("describe_change_set", reply)
    expect_removal(script)
    with pytest.raises(SlipwayError, match="Possibly replace Master2"):
        change_sets.converge(aws, DEPLOYED, WANTED, Job())


def test_early_validation_says_what_failed(aws, script):
    begin(script)
    reason = "The following hook(s)/validation failed: [AWS::EarlyValidation::ResourceExistenceCheck]"
    script.add_response("describe_change_set", {"Status": "FAILED", "StatusReason": reason})
    script.add_response(
        "describe_events", {"OperationEvents": [{"LogicalResourceId": "Role", "ValidationStatusReason": "It exists"}]}
    )
    expect_removal(script)
    with pytest.raises(SlipwayError, match=r"Role \(It exists\)"):
        change_sets.converge(aws, DEPLOYED, WANTED, Job())


def test_the_status_from_before_an_update_is_not_taken_for_its_end(aws, script):
    script.add_response("execute_change_set", {})
    for status in ("UPDATE_COMPLETE", "UPDATE_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE"):
        script.add_response("describe_stack_events", {})
        script.add_response("describe_stacks", described(status))
    for _ in ("to tell the last events", "to find the cause"):
        script.add_response("describe_stack_events", {})
    operations = stacks.Operations(aws, "s", Job())
    operations.start(
        "update", "execute_change_set", Stack("s", "UPDATE_COMPLETE", id="stack-id"), ChangeSetName="change-set"
    )
    with pytest.raises(SlipwayError, match="is UPDATE_ROLLBACK_COMPLETE"):
        operations.settle()
