import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import unit_files
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.formats import to_environment_file, to_unit_command
from hypothesis import given
from hypothesis import strategies as st

TEXT = st.text(st.sampled_from(list("ab \t\n'\"\\$%{}#=`é")), max_size=12)


def test_a_line_is_continued_past_comments_and_ends_at_an_empty_one():
    text = "[Service]\nA = one \\\n# not this\n  two \\\n\n;B=no\nC=ends\\\\\nD=\n[Install]\nE=last\\"
    found = [(section, name, value.split()) for section, name, value in unit_files.directives(text)]
    assert found == [
        ("Service", "A", ["one", "two"]),
        ("Service", "C", ["ends\\\\"]),
        ("Service", "D", []),
        ("Install", "E", ["last"]),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("""a 'b c' "d e" f="g h"i ''""", ["a", "b c", "d e", "f=g hi", ""]),
        (r"'it'\''s' a\sb \x41\101 '\d'", ["it's", "a b", "AA", r"\d"]),
    ],
)
def test_words(text, expected):
    assert unit_files.words(text) == expected


def test_an_open_quote_is_refused_without_quoting_the_text():
    with pytest.raises(SlipwayError) as raised:
        unit_files.words("--token 'hunter2")
    assert "hunter2" not in str(raised.value)


def test_specifiers():
    assert unit_files.with_specifiers("%H: 5%%, 10%,20%", {"H": "one"}) == "one: 5%, 10%,20%"
    with pytest.raises(SlipwayError, match="%m"):
        unit_files.with_specifiers("%m", {})


def test_variables():
    command = ["$MANY", "x${MANY}", "$UNSET", "a$MANY", "$$MANY"]
    assert unit_files.with_variables(command, {"MANY": "1 '2 3'", "OTHER": ""}) == (
        ["1", "2 3", "x1 '2 3'", "a$MANY", "$MANY"],
        {"MANY", "UNSET"},
    )


def test_environment_files_as_people_write_them():
    text = "# A=no\n B = it's plain # too \nexport C=no\nD='a\\b'\nE=\"two\nlines\"\nF=one\\\ntwo\nG=\nnonsense\nH=a=b"
    expected = {"B": "it's plain # too", "D": "a\\b", "E": "two\nlines", "F": "onetwo", "G": "", "H": "a=b"}
    assert unit_files.environment_file(text) == expected


@given(st.dictionaries(st.sampled_from(["A", "b_2"]), TEXT))
def test_an_environment_file_of_ours_reads_back(variables):
    assert unit_files.environment_file(to_environment_file(variables)) == variables


@given(st.lists(TEXT, max_size=4))
def test_a_command_of_ours_reads_back(argv):
    written = [unit_files.with_specifiers(word, {}) for word in unit_files.words(to_unit_command(argv))]
    assert unit_files.with_variables(written, {}) == (argv, set())
