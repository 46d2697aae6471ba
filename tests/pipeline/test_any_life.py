"""Whatever befalls a monitor's log, labels and file, no night loses history or resolves an incident without evidence.

One input is null from day 15 on and is never mended, so no evidence of recovery can exist.
Set WHYDRIFT_TEST_LIVES to try more seeds.
"""

import os

import numpy as np
import pytest

from tests.pipeline.life import Life, numbered_log, stored, without

STEPS, DAYS, FAULT = 10, 30, 15
SEEDS = range(int(os.environ.get("WHYDRIFT_TEST_LIVES", 1)))
LOG = without(numbered_log(DAYS), range(FAULT, DAYS))
EDITS = [{"threshold": 0.4}, {"segments": ["region"]}, {"mute": ["x"]}, {"bins": 5}, {"source": "other.parquet"}]


class World:
    """Each public method is something that may happen before the next night."""

    def __init__(self, folder, random):
        self.random, self.today, self.first_row, self.first_label, self.lag = random, FAULT, 0, 0, 0
        self.edits = []
        self.life = Life(folder, LOG, LOG)
        LOG.assign(z=-LOG.z, score=1 - LOG.score).drop(columns="label").to_parquet(folder / "other.parquet")
        self.life.backfill(14, FAULT)

    def labels_lag(self):
        self.lag = self.random.integers(0, 20)

    def labels_rotate(self):
        self.first_label = self.random.integers(0, 400 * (self.today + 2))

    def log_is_trimmed(self):
        self.first_row = self.random.integers(0, 400 * (self.today + 2))

    def all_is_restored(self):
        self.first_row = self.first_label = self.lag = 0

    def file_is_edited(self):
        self.edits.append(EDITS[self.random.integers(len(EDITS))])

    def edit_is_undone(self):
        self.edits = self.edits[:-1]

    def night_is_missed(self):
        self.today += self.today < DAYS - STEPS

    def night(self, again):
        """An edit may ask for a reference whose rows are gone, which is the only refusal."""
        self.today += not again
        log, labels = LOG[self.first_row :], LOG[self.first_label :]
        self.life.write(log[log.day <= self.today], labels[labels.day <= self.today - self.lag])
        keys = {key: None for edit in EDITS for key in edit} | {"source": "churn.parquet"}
        self.life.edit(**keys | {key: value for edit in self.edits for key, value in edit.items()})
        self.life.tonight(self.today, status=None)
        if "Error" in self.life.said:
            assert "cannot be fitted again" in self.life.said or "The reference has no rows" in self.life.said
            assert set(map(str, self.edits)) - {"{'mute': ['x']}"}


EVENTS = [name for name in vars(World) if not name.startswith("_") and name != "night"]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_night_crashes_loses_history_or_resolves_what_never_ended(tmp_path, seed):
    random = np.random.default_rng(seed)
    world, story = World(tmp_path, random), []
    for _ in range(STEPS):
        before = stored("select day, row_count, labelled_count from days")
        for event in random.choice(EVENTS, 2, replace=False):
            story.append(str(event))
            getattr(world, event)()
        world.night(again=random.random() < 0.25)
        after = {day: counts for day, *counts in stored("select day, row_count, labelled_count from days")}
        assert all(after[day][0] >= rows and after[day][1] >= labelled for day, rows, labelled in before), story
        assert stored("select resolved_day from incidents where day = '2024-01-16'") == [(None,)], story
        assert stored("select day from verdicts where action = 'ok' and day >= '2024-01-16'") == [], story
