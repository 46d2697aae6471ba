"""Verdicts from made-up evidence, a letter for each day."""

from datetime import date, timedelta

import numpy as np
import pytest

from tests.analyses.worlds import World
from whydrift.base.findings import Finding, Movement, Suspect
from whydrift.monitor import make_monitor
from whydrift.verdict import Evidence
from whydrift.verdict.judging import judge
from whydrift.verdict.state import State
from whydrift.verdict.telling import incidents_of

FIRST = date(2024, 2, 1)
FINDINGS = {
    "c": Finding("concept", "concept", "lasting", "x1 changed.", (Suspect("x1", "flipped"),), from_labels=True),
    "d": Finding("broken_input", "data", "now", "x2 is null.", (Suspect("x2", "null"),)),
}
LETTERS = {"ok": ".", "watch": "w", "retrain": "R", "fix_data": "F", "no_data": "-"}


def day(number):
    return FIRST + timedelta(number)


def evidence(letter, *movements):
    """`.` is quiet, `-` has no rows, `?` has no labels, and `b` has both findings."""
    findings = tuple(finding for key, finding in FINDINGS.items() if letter in (key, "b"))
    return Evidence("v1", 1000 * (letter != "-"), 1, letter != "-", letter not in "-?", findings, movements, ())


def judged(days, **keys):
    monitor, history = make_monitor(World().keys | keys), {day(number): each for number, each in enumerate(days)}
    verdicts, tables, state, incidents = Verdicts(), [], State(), {}
    for each in history:
        judgement = judge(monitor, each, history, state)
        verdicts.append(judgement.verdict)
        tables.append(judgement.tables)
        state = judgement.state
        incidents |= {incident.day: incident for incident in incidents_of("model", each, state)}
    verdicts.incidents = list(incidents.values())
    return verdicts, tables


class Verdicts(list):
    incidents = ()


def actions(verdicts):
    return "".join(LETTERS[verdict.action] for verdict in verdicts)


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("cccc", "wwRR"),
        ("cc.cc.", "ww.RRw"),
        ("cc...cc", "ww...ww"),
        ("cc-c", "ww-R"),
        ("cc?c", "ww.R"),
        ("ccc.c", "wwRwR"),
        ("d...", "Fww."),
        ("bbbb", "FFFF"),
    ],
)
def test_a_finding_acts_once_it_has_lasted(days, expected):
    assert actions(judged(map(evidence, days))[0]) == expected


def test_one_problem_over_many_days_is_one_incident():
    verdicts, _ = judged(map(evidence, ".dd.d.....d"))
    first, second = verdicts.incidents
    assert (first.day, first.last_day, first.state, first.resolved_day) == (day(1), day(4), "resolved", day(7))
    assert (second.day, second.state) == (day(10), "opened")


@pytest.mark.parametrize("blank", "-?")
def test_days_that_show_nothing_do_not_resolve_an_incident(blank):
    verdicts, _ = judged(map(evidence, "ccc" + blank * 10))
    assert [incident.state for incident in verdicts.incidents] == ["ongoing"]


@pytest.mark.parametrize(
    ("mute", "expected"),
    [
        ("x2", "..."),
        ("x1", "FFF"),
        ({"start": day(1), "end": day(1)}, "FwF"),
        ({"feature": "x2", "end": day(1)}, "..F"),
    ],
)
def test_a_muted_finding_is_stored_and_pages_nobody(mute, expected):
    verdicts, tables = judged(map(evidence, "ddd"), mute=[mute])
    assert actions(verdicts) == expected
    assert [row["muted"] for each in tables for row in each["findings"]] == [letter != "F" for letter in expected]


def moving(levels, seed, matters=True):
    noisy = levels + np.random.default_rng(seed).normal(0, 0.06, len(levels))
    return judged(evidence("?", Movement("x1", level, 0.06, matters and level > 0.3)) for level in noisy)


@pytest.mark.parametrize("seed", range(5))
def test_a_crawl_calls_for_retraining_and_is_dated(seed):
    verdicts, tables = moving(0.08 * (np.arange(45) - 19).clip(0), seed)
    first = actions(verdicts).index("R")
    (trend,) = tables[first]["feature_trends"]
    assert 20 <= first < 34
    assert abs((trend["began"] - day(20)).days) <= 3
    assert tables[-1]["feature_trends"][0]["slope"] == pytest.approx(0.08, rel=0.2)
    assert [(incident.day, incident.state) for incident in verdicts.incidents] == [(day(first), "ongoing")]


@pytest.mark.parametrize("seed", range(5))
def test_a_spike_a_step_and_an_idle_crawl_do_not(seed):
    number = np.arange(35)
    for levels, matters, number_seen, shape in [
        (1.0 * (number == 20), True, 20, "spike"),
        (1.0 * (number >= 20), True, 30, "step"),
        (0.08 * (number - 19).clip(0), False, 34, "crawl"),
    ]:
        verdicts, tables = moving(levels, seed, matters)
        assert "R" not in actions(verdicts)
        assert tables[number_seen]["feature_trends"][0]["trend"] == shape


def test_a_problem_that_outlasts_the_look_back_keeps_its_first_day():
    verdicts, _ = judged(map(evidence, ".." + "d" * 100))
    assert {verdict.since for verdict in verdicts[2:]} == {day(2)}
