"""The bench's arithmetic."""

import json

import pytest

from tests.bench.report import ADDING, FIRST, FLOOR, Cost, Round, Row, features_table, table
from tests.bench.timeline import waiting_seconds


def timeline(*executions):
    return "".join(json.dumps({"began": a, "ended": b, "pauses": pauses}) + "\n" for a, b, *pauses in executions)


@pytest.mark.parametrize(
    ("executions", "seconds"),
    [
        pytest.param([], 0, id="nothing ran"),
        pytest.param([(1, 2), (5, 6)], 0, id="the controller's time between modules"),
        pytest.param([(1, 9, (2, 3), (4, 7))], 4, id="one module"),
        pytest.param([(1, 9, (2, 8)), (3, 5)], 4, id="another works meanwhile"),
        pytest.param([(1, 9, (2, 8)), (1, 9, (3, 8))], 5, id="two wait together"),
    ],
)
def test_only_a_wait_beside_no_work_is_left_out(executions, seconds):
    assert waiting_seconds(timeline(*executions)) == seconds


def test_only_a_first_run_leaves_its_waits_out():
    costs = {
        FLOOR: Cost(5, 0, 3, 90, 30, 9, 1),
        FIRST: Cost(80, 30, 12, 200, 140, 99, 2),
        ADDING: Cost(15, 5, 6, 150, 9, 20, 3),
    }
    assert table([Round(30, "peer", costs)]).splitlines()[2:] == [
        "| 30 | peer | Floor | 5.0 | 0.0 | 1.0 | 3.0 | 9.0 | 90 | 30 | 1 |",
        "| 30 | peer | First run | 80.0 | 30.0 | 10.0 | 12.0 | 99.0 | 200 | 140 | 2 |",
        "| 30 | peer | Adding one worker | 15.0 | 5.0 | 3.0 | 6.0 | 20.0 | 150 | 9 | 3 |",
    ]


def test_a_feature_shows_its_medians_and_compares_them():
    floor = Row("Floor", [Cost(seconds, 0, 1, 90, 6, 3, 0) for seconds in (2, 9, 1)])
    status = Row("Floor", [Cost(5, 0, 4, 100, 7, 9, 1), Cost(3, 0, 9, 120, 7, 9, 2), Cost(30, 0, 2, 110, 7, 9, 50)])
    assert features_table({"Floor": floor, "status.yml": status}).splitlines()[2:] == [
        "| Floor | 2.0 | 1.0 to 9.0 | 1.0 | 90 | 6 | 0 |  |  |",
        "| status.yml | 5.0 | 3.0 to 30.0 | 4.0 | 110 | 7 | 2 | Floor | 2.50 |",
    ]
