"""One stack, and its operations. Each operation is a generator that yields between two resources."""

import copy
import uuid
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone

from botocore.exceptions import ClientError
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from .resources import MAKERS, Making, update_in_place
from .template import Scope, parse


class ResourceError(Exception):
    pass


@dataclass(frozen=True)
class Definition:
    body: str
    parameters: dict
    tags: dict


@dataclass
class Resource:
    kind: str
    properties: dict
    attributes: dict
    undos: list


def _replacement(kind, changed):
    """From AWS's own resource schemas, which cfn-lint carries."""
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", kind).schema
    for verdict, key in (("True", "createOnlyProperties"), ("Conditional", "conditionalCreateOnlyProperties")):
        if any(f"/properties/{name}" in schema.get(key, []) for name in changed):
            return verdict
    return "False"


class Stack:
    def __init__(self, service, name):
        self.service, self.name = service, name
        self.id = f"arn:aws:cloudformation:{service.region}:{service.account}:stack/{name}/{uuid.uuid4()}"
        self.definition = Definition("", {}, {})
        self.resources, self.outputs, self.events = {}, {}, []
        self.protected = False
        self.token = self.operation = None
        self.become("REVIEW_IN_PROGRESS")

    def become(self, status, reason=None):
        self.status = status
        self._note(self.name, "AWS::CloudFormation::Stack", status, reason, self.id)

    def _note(self, logical, kind, status, reason=None, physical=""):
        self.events.append(
            {
                "StackId": self.id,
                "StackName": self.name,
                "EventId": str(uuid.uuid4()),
                "Timestamp": datetime.now(timezone.utc),
                "LogicalResourceId": logical,
                "PhysicalResourceId": physical,
                "ResourceType": kind,
                "ResourceStatus": status,
                "ResourceStatusReason": reason,
                "ClientRequestToken": self.token,
            }
        )

    def _scope(self, definition, resource):
        pseudo = {
            "AWS::StackName": self.name,
            "AWS::Region": self.service.region,
            "AWS::Partition": self.service.partition,
        }
        return Scope(parse(definition.body), definition.parameters, pseudo, resource)

    def _order(self, definition):
        ordered = {}

        def visit(logical):
            if logical not in ordered:
                item = scope.template["Resources"][logical]
                if "DependsOn" in item:
                    visit(item["DependsOn"])
                scope.evaluate(item.get("Properties", {}))
                ordered[logical] = item
            return defaultdict(str)

        scope = self._scope(definition, visit)
        for logical in scope.section("Resources"):
            visit(logical)
        return ordered

    def plan(self, definition):
        """The ResourceChange of each resource that would change, in the order of their dependencies."""
        changes, renewed = [], set()
        scope = self._scope(
            definition, lambda name: defaultdict(str) if name in renewed else self.resources[name].attributes
        )
        ordered = self._order(definition)
        for logical, item in ordered.items():
            change = {"LogicalResourceId": logical, "ResourceType": item["Type"], "Action": "Add"}
            if old := self.resources.get(logical):
                new = scope.evaluate(item.get("Properties", {}))
                changed = [key for key in sorted({*new, *old.properties}) if new.get(key) != old.properties.get(key)]
                if not changed and definition.tags == self.definition.tags:
                    continue
                details = [{"Target": {"Attribute": "Properties", "Name": key}} for key in changed]
                details = details or [{"Target": {"Attribute": "Tags"}}]
                change.update(Action="Modify", Replacement=_replacement(item["Type"], changed), Details=details)
            if change.get("Replacement", "True") == "True":
                renewed.add(logical)
            changes.append(change)
        gone = [(logical, old) for logical, old in reversed(self.resources.items()) if logical not in ordered]
        return changes + [
            {"LogicalResourceId": name, "ResourceType": old.kind, "Action": "Remove"} for name, old in gone
        ]

    def _attempt(self, verb, logical, kind, act):
        self._note(logical, kind, f"{verb}_IN_PROGRESS")
        try:
            if reason := self.service.faults.get((verb, logical)):
                raise ResourceError(reason)
            act()
        except (ClientError, ResourceError, NotImplementedError) as error:
            self._note(logical, kind, f"{verb}_FAILED", str(error))
            return False
        self._note(logical, kind, f"{verb}_COMPLETE")
        return True

    def _unmake(self, logical):
        undos = self.resources[logical].undos
        while undos:
            service, operation, request = undos[-1]
            getattr(self.service.client(service), operation)(**request)
            undos.pop()
        del self.resources[logical]

    def _change(self, change, definition):
        logical, kind = change["LogicalResourceId"], change["ResourceType"]
        if change["Action"] == "Remove" or change.get("Replacement") == "True":
            self._unmake(logical)
        if change["Action"] == "Remove":
            return
        scope = self._scope(definition, lambda name: self.resources[name].attributes)
        properties = scope.evaluate(scope.template["Resources"][logical].get("Properties", {}))
        making = Making(self.service.client, definition.tags)
        if logical not in self.resources:
            attributes = MAKERS[kind](copy.deepcopy(properties), making)
            self.resources[logical] = Resource(kind, properties, attributes, making.undos)
        elif properties != self.resources[logical].properties:
            update_in_place(kind, self.resources[logical].attributes["Ref"], properties, making)
            self.resources[logical].properties = properties

    def _reach(self, definition):
        verbs = {"Add": "CREATE", "Modify": "UPDATE", "Remove": "DELETE"}
        for change in self.plan(definition):
            yield
            verb, logical, kind = verbs[change["Action"]], change["LogicalResourceId"], change["ResourceType"]
            if not self._attempt(verb, logical, kind, lambda change=change: self._change(change, definition)):
                return False
        scope = self._scope(definition, lambda name: self.resources[name].attributes)
        self.outputs = {key: str(scope.evaluate(item["Value"])) for key, item in scope.section("Outputs").items()}
        self.definition = definition
        return True

    def _empty(self):
        """Goes on after a failure, as AWS does."""
        for logical, old in reversed(list(self.resources.items())):
            yield
            self._attempt("DELETE", logical, old.kind, lambda logical=logical: self._unmake(logical))
        return not self.resources

    def create(self, definition):
        self.definition = definition
        self.become("CREATE_IN_PROGRESS", "User Initiated")
        if (yield from self._reach(definition)):
            self.become("CREATE_COMPLETE")
            return
        self._note("Bystander", "AWS::EC2::SecurityGroup", "CREATE_FAILED", "Resource creation cancelled")
        self.become("ROLLBACK_IN_PROGRESS", "The following resource(s) failed to create. Rollback requested by user.")
        self.become("ROLLBACK_COMPLETE" if (yield from self._empty()) else "ROLLBACK_FAILED")

    def update(self, definition):
        self.become("UPDATE_IN_PROGRESS", "User Initiated")
        if (yield from self._reach(definition)):
            self.become("UPDATE_COMPLETE")
        else:
            yield from self.roll_back()

    def roll_back(self):
        self.become("UPDATE_ROLLBACK_IN_PROGRESS")
        self.become(
            "UPDATE_ROLLBACK_COMPLETE" if (yield from self._reach(self.definition)) else "UPDATE_ROLLBACK_FAILED"
        )

    def delete(self):
        self.become("DELETE_IN_PROGRESS", "User Initiated")
        self.become("DELETE_COMPLETE" if (yield from self._empty()) else "DELETE_FAILED")
