"""CloudFormation's API. Each public method is an operation, and takes its request as botocore names it."""

import itertools
import uuid
from datetime import datetime, timezone
from urllib.parse import urlsplit

from . import template
from .stack import Definition, Stack

# Small, so that a reader that forgets to page is found out.
_PAGE = 10
_UPDATABLE = (
    "CREATE_COMPLETE",
    "UPDATE_COMPLETE",
    "UPDATE_ROLLBACK_COMPLETE",
    "IMPORT_COMPLETE",
    "IMPORT_ROLLBACK_COMPLETE",
)


class Refusal(Exception):
    def __init__(self, message, code="ValidationError"):
        super().__init__(message)
        self.code = code


def _paged(key, entries, request):
    start = int(request.get("NextToken") or 0)
    more = start + _PAGE < len(entries)
    return {key: entries[start : start + _PAGE], "NextToken": str(start + _PAGE) if more else None}


class CloudFormation:
    account = "123456789012"
    partition = "aws"

    def __init__(self, client, region):
        self.client, self.region = client, region
        self.stacks, self.change_sets = [], {}
        # ("CREATE" | "UPDATE" | "DELETE", logical id): the reason for which it fails.
        self.faults = {}
        # How many resources an operation handles between two looks at its stack. None is all at once, 0 is stuck.
        self.pace = None

    def stack(self, name):
        for stack in self.stacks:
            if name == stack.id or (name == stack.name and stack.status != "DELETE_COMPLETE"):
                return stack
        raise Refusal(f"Stack with id {name} does not exist")

    def _begin(self, stack, operation, request):
        stack.token, stack.operation = request.get("ClientRequestToken"), operation
        self.change_sets = {key: item for key, item in self.change_sets.items() if item["StackId"] != stack.id}
        next(operation, None)
        self._advance(stack)

    def _advance(self, stack):
        for _ in itertools.islice(stack.operation or (), self.pace):
            pass

    def _body(self, request):
        if url := request.get("TemplateURL"):
            place = urlsplit(url)
            return (
                self.client("s3")
                .get_object(Bucket=place.hostname.split(".")[0], Key=place.path[1:])["Body"]
                .read()
                .decode()
            )
        if len(request["TemplateBody"].encode()) > 51200:
            raise Refusal("Value at 'templateBody' failed to satisfy constraint: length must be at most 51200")
        return request["TemplateBody"]

    def get_template_summary(self, request):
        parsed = template.parse(self._body(request))
        declared = [
            {
                "ParameterKey": key,
                "ParameterType": entry["Type"],
                "NoEcho": entry.get("NoEcho", False),
                "DefaultValue": str(entry["Default"]) if "Default" in entry else None,
            }
            for key, entry in parsed.get("Parameters", {}).items()
        ]
        return {"Parameters": declared}

    def get_template(self, request):
        return {"TemplateBody": self.stack(request["StackName"]).definition.body}

    def describe_stacks(self, request):
        self._advance(self.stack(request["StackName"]))
        stack = self.stack(request["StackName"])
        definition = stack.definition
        declared = template.parse(definition.body).get("Parameters") if definition.body else {}
        described = {
            "StackId": stack.id,
            "StackName": stack.name,
            "StackStatus": stack.status,
            "CreationTime": datetime.now(timezone.utc),
            "EnableTerminationProtection": stack.protected,
            "Parameters": [
                {"ParameterKey": key, "ParameterValue": "****" if declared[key].get("NoEcho") else value}
                for key, value in definition.parameters.items()
            ],
            "Outputs": [{"OutputKey": key, "OutputValue": value} for key, value in stack.outputs.items()],
            "Tags": [{"Key": key, "Value": value} for key, value in definition.tags.items()],
        }
        return {"Stacks": [described]}

    def describe_stack_events(self, request):
        return _paged("StackEvents", self.stack(request["StackName"]).events[::-1], request)

    def list_stack_resources(self, request):
        summaries = [
            {
                "LogicalResourceId": name,
                "PhysicalResourceId": item.attributes["Ref"],
                "ResourceType": item.kind,
                "ResourceStatus": "CREATE_COMPLETE",
            }
            for name, item in self.stack(request["StackName"]).resources.items()
        ]
        return _paged("StackResourceSummaries", summaries, request)

    def create_change_set(self, request):
        name, creating = request["StackName"], request["ChangeSetType"] == "CREATE"
        stack = next((item for item in self.stacks if item.name == name and item.status != "DELETE_COMPLETE"), None)
        if creating and stack and stack.status != "REVIEW_IN_PROGRESS":
            raise Refusal(f"Stack [{name}] already exists and cannot be created again with the changeSet.")
        if not creating and self.stack(name).status not in _UPDATABLE:
            raise Refusal(f"Stack:{stack.id} is in {stack.status} state and can not be updated.")
        definition = self._definition(request, stack)
        if stack is None:
            self.stacks.append(stack := Stack(self, name))
        identifier = (
            f"arn:aws:cloudformation:{self.region}:{self.account}:changeSet/{request['ChangeSetName']}/{uuid.uuid4()}"
        )
        idle = definition == stack.definition
        self.change_sets[identifier] = {
            "ChangeSetId": identifier,
            "ChangeSetName": request["ChangeSetName"],
            "StackId": stack.id,
            "Status": "FAILED" if idle else "CREATE_COMPLETE",
            "StatusReason": "The submitted information didn't contain changes." if idle else None,
            "ExecutionStatus": "UNAVAILABLE" if idle else "AVAILABLE",
            "Changes": [{"Type": "Resource", "ResourceChange": change} for change in stack.plan(definition)],
            "definition": definition,
        }
        return {"Id": identifier, "StackId": stack.id}

    def _definition(self, request, stack):
        body = self._body(request)
        parsed = template.parse(body)
        if lacking := set(template.capabilities(parsed)) - set(request.get("Capabilities") or []):
            raise Refusal(f"Requires capabilities : {sorted(lacking)}", "InsufficientCapabilitiesException")
        given = {
            entry["ParameterKey"]: stack.definition.parameters[entry["ParameterKey"]]
            if entry.get("UsePreviousValue")
            else entry["ParameterValue"]
            for entry in request.get("Parameters") or []
        }
        tags = {entry["Key"]: entry["Value"] for entry in request.get("Tags") or []}
        return Definition(body, template.resolve_parameters(parsed, given), tags)

    def _change_set(self, request):
        if request["ChangeSetName"] not in self.change_sets:
            raise Refusal(f"ChangeSet [{request['ChangeSetName']}] does not exist", "ChangeSetNotFound")
        return self.change_sets[request["ChangeSetName"]]

    def describe_change_set(self, request):
        found = self._change_set(request)
        return {**found, **_paged("Changes", found["Changes"], request)}

    def list_change_sets(self, request):
        stack = self.stack(request["StackName"])
        return _paged("Summaries", [item for item in self.change_sets.values() if item["StackId"] == stack.id], request)

    def delete_change_set(self, request):
        if self.change_sets.pop(request["ChangeSetName"], None) is None:
            raise Refusal("Cannot delete ChangeSet in execution status EXECUTE_COMPLETE", "InvalidChangeSetStatus")

    def execute_change_set(self, request):
        found = self._change_set(request)
        if found["ExecutionStatus"] != "AVAILABLE":
            raise Refusal("ChangeSet cannot be executed in its current status", "InvalidChangeSetStatus")
        stack = self.stack(found["StackId"])
        operation = stack.create if stack.status == "REVIEW_IN_PROGRESS" else stack.update
        self._begin(stack, operation(found["definition"]), request)

    def _roll_back(self, request, status):
        stack = self.stack(request["StackName"])
        if stack.status != status:
            raise Refusal(f"The stack is in {stack.status} state, and cannot be rolled back")
        self._begin(stack, stack.roll_back(), request)

    def continue_update_rollback(self, request):
        self._roll_back(request, "UPDATE_ROLLBACK_FAILED")

    def rollback_stack(self, request):
        self._roll_back(request, "UPDATE_FAILED")

    def update_termination_protection(self, request):
        self.stack(request["StackName"]).protected = request["EnableTerminationProtection"]

    def delete_stack(self, request):
        stack = self.stack(request["StackName"])
        if stack.protected:
            raise Refusal(f"Stack [{stack.name}] cannot be deleted while TerminationProtection is enabled")
        if stack.status.endswith("_IN_PROGRESS") and stack.status != "REVIEW_IN_PROGRESS":
            raise Refusal(f"Stack [{stack.name}] cannot be deleted while in status {stack.status}")
        self._begin(stack, stack.delete(), request)
