from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from whydrift.base.caching import cached_property


def test_two_instances_compute_at_the_same_time_and_each_only_once():
    both_inside = Barrier(2, timeout=60)

    class Day:
        @cached_property
        def place(self):
            return both_inside.wait()

    days = [Day(), Day()]
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda day: day.place, days))
    assert sorted(places) == [0, 1]
    assert [day.place for day in days] == places
