"""Reads a CloudFormation template and evaluates its functions."""

import base64
import functools
import ipaddress
import itertools
import re

import yaml

NO_VALUE = object()


class TemplateError(Exception):
    pass


class _Loader(yaml.CSafeLoader):
    pass


def _function(loader, name, node):
    if isinstance(node, yaml.ScalarNode):
        value = loader.construct_scalar(node)
    elif isinstance(node, yaml.SequenceNode):
        value = loader.construct_sequence(node, deep=True)
    else:
        value = loader.construct_mapping(node, deep=True)
    return {name if name in ("Ref", "Condition") else f"Fn::{name}": value}


_Loader.add_multi_constructor("!", _function)


@functools.cache
def parse(body):
    try:
        template = yaml.load(body, _Loader)
    except yaml.YAMLError as error:
        raise TemplateError("Template format error: YAML not well-formed.") from error
    if not isinstance(template, dict) or not template.get("Resources"):
        raise TemplateError("Template format error: At least one Resources member must be defined.")
    return template


def capabilities(template):
    iam = [item for item in template["Resources"].values() if item["Type"].startswith("AWS::IAM::")]
    named = any(key in item["Properties"] for item in iam for key in ("RoleName", "InstanceProfileName"))
    return ["CAPABILITY_NAMED_IAM" if named else "CAPABILITY_IAM"] if iam else []


def resolve_parameters(template, given):
    declared = template.get("Parameters", {})
    if unknown := sorted(set(given) - set(declared)):
        raise TemplateError(f"Parameters: {unknown} do not exist in the template")
    values = {key: given.get(key, entry.get("Default")) for key, entry in declared.items()}
    if missing := [key for key, value in values.items() if value is None]:
        raise TemplateError(f"Parameters: {missing} must have values")
    values = {key: str(value) for key, value in values.items()}
    for key, value in values.items():
        entry = declared[key]
        fits = value in entry.get("AllowedValues", [value]) and re.fullmatch(
            entry.get("AllowedPattern", "(?s).*"), value
        )
        if entry["Type"] == "Number":
            fits = value.isdigit() and entry.get("MinValue", 0) <= int(value) <= entry.get("MaxValue", int(value))
        if not fits or len(value) > 4096 or ("AWS::" in entry["Type"] and not value):
            raise TemplateError(f"Parameter '{key}' failed to satisfy its constraints")
    return values


class Scope:
    """`resource(name)` gives that resource's attributes, its Ref among them."""

    def __init__(self, template, parameters, pseudo, resource):
        self.template = template
        self._resource = resource
        self._values = {"AWS::NoValue": NO_VALUE, **pseudo}
        for key, value in parameters.items():
            kind = template["Parameters"][key]["Type"]
            self._values[key] = value.split(",") if "List" in kind else int(value) if kind == "Number" else value

    def holds(self, condition):
        return condition is None or self.evaluate(self.template["Conditions"][condition])

    def section(self, name):
        return {key: item for key, item in self.template.get(name, {}).items() if self.holds(item.get("Condition"))}

    def evaluate(self, node):
        if isinstance(node, list):
            return [value for value in map(self.evaluate, node) if value is not NO_VALUE]
        if not isinstance(node, dict):
            return node
        if len(node) == 1 and re.fullmatch(r"Ref|Condition|Fn::\w+", name := next(iter(node))):
            return self._call(name.removeprefix("Fn::"), node[name])
        return {key: value for key, item in node.items() if (value := self.evaluate(item)) is not NO_VALUE}

    def _look_up(self, name):
        if name in self._values:
            return self._values[name]
        logical, _, attribute = name.partition(".")
        if logical not in self.section("Resources"):
            raise TemplateError(f"Template format error: Unresolved resource dependencies [{logical}]")
        return self._resource(logical)[attribute or "Ref"]

    def _call(self, name, argument):
        if name == "If":
            return self.evaluate(argument[1 if self.holds(argument[0]) else 2])
        functions = {
            "Ref": self._look_up,
            "GetAtt": self._look_up,
            "Condition": self.holds,
            "Sub": lambda text: re.sub(r"\$\{(.+?)\}", lambda found: str(self._look_up(found[1])), text),
            "Base64": lambda text: base64.b64encode(text.encode()).decode(),
            "Equals": lambda pair: str(pair[0]) == str(pair[1]),
            "Not": lambda values: not values[0],
            "Join": lambda pair: pair[0].join(pair[1]),
            "Split": lambda pair: pair[1].split(pair[0]),
            "Select": lambda pair: pair[1][int(pair[0])],
            "Cidr": lambda values: _cidrs(*values),
        }
        return functions[name](self.evaluate(argument))


def _cidrs(block, count, bits):
    subnets = ipaddress.ip_network(block).subnets(new_prefix=32 - bits)
    return [str(subnet) for subnet in itertools.islice(subnets, count)]
