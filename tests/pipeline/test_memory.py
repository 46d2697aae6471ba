import gc
import weakref

import whydrift
from tests.operations.support import day, scored_log, write_monitor
from whydrift.pipeline import judging


def test_a_long_backfill_lets_go_of_the_samples_that_it_has_judged(tmp_path, monkeypatch):
    read, timelines, held = judging.read_timeline, [], []

    def noted(*arguments):
        held.append(sum(each() is not None for each in timelines))
        timelines.append(weakref.ref(timeline := read(*arguments)))
        return timeline

    monkeypatch.setattr(judging, "read_timeline", noted)
    gc.disable()
    try:
        whydrift.backfill(
            write_monitor(tmp_path, scored_log(60)), day(14), day(59), warehouse=f"sqlite:///{tmp_path}/w.db"
        )
    finally:
        gc.enable()
    assert len(held) >= 4 and not any(held[:-1])
