"""docs/troubleshooting.md quotes the product's own words."""

import ast
import re

from tests.lab.machine import PROJECT


def test_every_quoted_message_exists():
    trees = (ast.parse(path.read_text()) for path in (PROJECT / "plugins").rglob("*.py"))
    said = "\n".join(str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    quoted = re.findall('"([^"]+)"', (PROJECT / "docs/troubleshooting.md").read_text())
    assert len(quoted) > 30
    assert [text for text in quoted if text not in said] == []
