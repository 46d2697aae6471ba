"""A shadow version scores the same requests as the champion, and serves nobody. It is compared, and never judged."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from whydrift.analyses.errors.conditions import Condition
from whydrift.analyses.performance import loss_of
from whydrift.base.phrases import figure, quoted
from whydrift.base.privacy import FEWEST_HOLDERS
from whydrift.base.rows import is_categorical
from whydrift.reference.fitted import Reference
from whydrift.reference.recent import Draw
from whydrift.scan import Scan
from whydrift.tasks import Supervised


def without_shadows(reference: Reference, scan: Scan) -> tuple[Scan, list[str]]:
    """The scan of the versions that serve, and a sentence on each shadow."""
    column, task = reference.monitor.model_version, reference.task_as(Supervised)
    if not column or "loss" not in task.abilities or not is_categorical(scan.sample.rows, column):
        return scan, []
    today, before = (
        {each.conditions[0][1]: each for each in some.segments if [name for name, _ in each.conditions] == [column]}
        for some in (scan, reference.scan)
    )
    shared = {name: share for name, share in scan.ids.shared_by_version().items() if name in today}
    if not any(share > 0.5 for share in shared.values()):
        return scan, []
    # The champion is the version that the reference knows best, or else the one that scores most.
    champion = max(
        shared, key=lambda name: (before[name].row_count if name in before else 0, today[name].row_count, name or "")
    )
    shadows = [name for name, share in shared.items() if share > 0.5 and name != champion]
    named = Condition(column, "not in", tuple(name for name in shadows if name is not None))

    def serving(rows: pa.Table) -> np.ndarray:
        return named.holds(rows) & (Condition(column, "is not null").holds(rows) | (None not in shadows))

    (served,) = (whole := Draw.of(scan)).split(serving(whole.rows), serving(whole.labelled_rows), [True])
    losses = {name: loss_of(task, today[name].totals) for name in (champion, *shadows)}
    notes = [
        f"Version {quoted(name or 'null')} runs in the shadow of {quoted(champion or 'null')}, which alone is judged"
        + (
            f": its loss is {figure(own)}, against {figure(rival)}."
            if (own := losses[name]) and (rival := losses[champion])
            else "."
        )
        for name in shadows[:3]
        if today[name].row_count >= FEWEST_HOLDERS
    ]
    return replace(served.scan(reference.plan), problems=scan.problems), notes
