import ipaddress
import itertools
import re

import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.slipway.k8s.plugins.filter.address_ranges import address_ranges
from ansible_collections.slipway.k8s.plugins.module_utils._metallb import ranges
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("typed", "entries"),
    [
        ("192.0.2.7", ["192.0.2.7/32"]),
        ("192.0.2.1-192.0.2.3, 192.0.2.8 - 192.0.2.9", ["192.0.2.1-192.0.2.3", "192.0.2.8-192.0.2.9"]),
        ("192.0.2.10-20", ["192.0.2.10-192.0.2.20"]),
        ("192.0.2.10 \u2013 192.0.2.20\r\n", ["192.0.2.10-192.0.2.20"]),
        (["192.0.2.16/255.255.255.240", None, [" 192.0.2.16/28 "]], ["192.0.2.16/28"]),
        ("['192.0.2.1', \"192.0.2.2\"]", ["192.0.2.1/32", "192.0.2.2/32"]),
        ("2001:DB8:0::/64 2001:db8:1::1", ["2001:db8::/64", "2001:db8:1::1/128"]),
        ("2001:db8::-2001:db8:ffff::", ["2001:db8::-2001:db8:ffff::"]),
        ("", []),
    ],
)
def test_clear_entries_are_normalised(typed, entries):
    assert address_ranges(typed) == entries


@pytest.mark.parametrize(
    "entry",
    [
        "192.0.2.20-192.0.2.10",
        "192.0.2.20-10",
        "192.0.2.256",
        "192.0.2.1-300",
        "192.0.2.80/24",
        "192.0.2.0/33",
        "192.0.2.010",
        "192.0.2.1-",
        "192.0.2.1-192.0.2.3-192.0.2.5",
        "192.0.2.1/24-192.0.2.9/24",
        "192.0.2.1-2001:db8::1",
        "fe80::1%eth0",
        "::ffff:192.0.2.1",
        "lan",
        3221225985,
    ],
)
def test_other_entries_are_refused_and_quoted(entry):
    with pytest.raises(AnsibleFilterError, match=re.escape(f"'{entry}'")):
        address_ranges(["198.51.100.1", entry])


def test_entries_that_overlap_are_both_quoted():
    with pytest.raises(AnsibleFilterError, match=r"'192.0.2.0/28' and '192.0.2.15-20' overlap"):
        address_ranges("192.0.2.15-20, 192.0.2.0/28")


def test_too_many_entries_are_refused():
    with pytest.raises(AnsibleFilterError, match="limit"):
        address_ranges("192.0.2.1," * (ranges.MAX_ENTRIES + 1))


@st.composite
def typed_ranges(draw):
    """Ranges that do not overlap, and a way in which someone may have typed them."""
    family, lowest, bits = draw(st.sampled_from([(ipaddress.IPv4Address, 0, 32), (ipaddress.IPv6Address, 2**64, 128)]))
    ends = sorted(draw(st.sets(st.integers(lowest, 2**bits - 1), min_size=2, max_size=8)))
    pairs = draw(st.permutations(list(zip(ends[::2], ends[1::2]))))
    dash = draw(st.sampled_from(["-", " - ", "\t-", "\u2013"]))
    spell = draw(st.sampled_from([str, lambda address: address.exploded.upper()]))
    entries = [f"{spell(family(first))}{dash}{spell(family(last))}" for first, last in pairs]
    separator = draw(st.sampled_from([",", ", ", " ", "\r\n", None]))
    return pairs, separator.join(entries) if separator else entries


@given(typed_ranges())
def test_the_addresses_survive_any_spelling(case):
    pairs, typed = case
    entries = address_ranges(typed)
    assert [tuple(int(ipaddress.ip_address(end)) for end in entry.split("-")) for entry in entries] == pairs
    assert address_ranges(entries) == entries


@given(st.lists(st.sampled_from(["192.0.2.", "2001:db8::", *"0189-/, :.%x\u00b2", "255", "24"]), max_size=10))
def test_any_text_gives_entries_that_metallb_reads_or_a_message(pieces):
    try:
        entries = address_ranges("".join(pieces))
    except AnsibleFilterError as error:
        assert "'" in str(error)
        return
    for entry in entries:
        first, _, last = entry.partition("-")
        assert ipaddress.ip_address(first) < ipaddress.ip_address(last) if last else ipaddress.ip_network(entry)


SMALL_SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8)), max_size=5).map(
    lambda items: [ranges.Span.of(f"10.0.0.{first}-10.0.0.{first + more}") for first, more in items]
)


def expanded(*spans):
    return {number for span in spans for number in range(span.first, span.last + 1)}


@given(SMALL_SPANS, SMALL_SPANS)
def test_span_arithmetic_agrees_with_sets(spans, taken):
    assert expanded(*ranges.subtract(spans, taken)) == expanded(*spans) - expanded(*taken)
    found = {frozenset((one[0], other[0])) for one, other in ranges.overlapping(enumerate(spans))}
    pairs = itertools.combinations(range(len(spans)), 2)
    assert found == {frozenset((a, b)) for a, b in pairs if expanded(spans[a]) & expanded(spans[b])}
