import pytest
import tomllib
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._host.formats import to_toml, to_unit_command, to_yaml
from ansible_collections.slipway.k8s.plugins.module_utils._host.redact import MASK, redact_data, redact_text
from hypothesis import given
from hypothesis import strategies as st

TEXT = st.text(max_size=8) | st.sampled_from(["no", "null", "1.10", "a: b", "{{ x }}", "\x85", "'\"\\\n"])
VALUES = st.recursive(
    TEXT | st.booleans() | st.integers(-(2**63), 2**63 - 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
TABLES = st.dictionaries(TEXT, VALUES, max_size=3)


@given(TABLES)
def test_yaml_and_toml_read_back_the_same(table):
    assert yaml.safe_load(to_yaml(table)) == table
    assert tomllib.loads(to_toml(table)) == table


def test_a_unit_command_is_not_expanded():
    assert to_unit_command(["/bin/x", "a b", "50%", "$HOME", ";"]) == '/bin/x "a b" "50%%" "$$HOME" ";"'


@pytest.mark.parametrize(
    "line",
    [
        "token: s3cret",
        'K3S_TOKEN="s3cret"',
        '"password": "s3cret"',
        "mysql://me:s3cret@tcp(db)/x",
        "http://me:a@s3cret@p",
    ],
)
def test_secrets_are_masked(line):
    assert "s3cret" not in redact_text(line)


def test_data_is_masked_by_key():
    data = {"agent-token": "x", "token-file": "/f", "args": [{"name": "client-secret", "value": "x"}]}
    assert redact_data(data) == {**data, "agent-token": MASK, "args": [{"name": "client-secret", "value": MASK}]}
