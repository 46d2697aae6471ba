"""Check a monitor against its data, without touching a warehouse."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whydrift.base.days import yesterday
from whydrift.base.privacy import such_as
from whydrift.base.rows import Column, DataProblem, categories, is_categorical, merge_problems, numbers, row_hashes
from whydrift.errors import WhydriftError
from whydrift.monitor import Monitor, Source
from whydrift.monitor.section import suggestion
from whydrift.notifications import delivery
from whydrift.pipeline.columns import HINTS
from whydrift.pipeline.references import SMALL_REFERENCE
from whydrift.pipeline.scanning import columns_to_read
from whydrift.scan import Sample
from whydrift.setup.plausibility import implausible
from whydrift.sources import Feed, infer_columns, open_log, read_table, spell_columns
from whydrift.sources.batches import ReadRequest, first_rows
from whydrift.sources.feed import logged_keys
from whydrift.sources.identity import NO_ID
from whydrift.sources.readers import reader_for
from whydrift.tasks import Supervised, Task, task_of

_MANY_VALUES, _SAMPLE_ROWS = 1_000, 10_000


@dataclass(frozen=True)
class Check:
    errors: tuple[str, ...]  # a run would fail, or mislead
    warnings: tuple[str, ...]
    reference_rows: int

    @property
    def ok(self) -> bool:
        return not self.errors


@dataclass
class _Survey:
    """What the reference holds."""

    rows: int = 0
    known: Counter[str] = field(default_factory=Counter)
    distinct: dict[str, set[object]] = field(default_factory=dict)  # enough of them to tell one, few and many
    problems: tuple[DataProblem, ...] = ()
    sample: Sample | None = None

    def add(self, table: pa.Table, name: str) -> None:
        seen = self.distinct.setdefault(name, set())
        if is_categorical(table, name):
            codes, names = categories(table, name)
            codes = codes[codes < len(names)]
            self.known[name] += len(codes)
            if len(seen) <= _MANY_VALUES:
                seen.update(names.take(pc.unique(codes)[: _MANY_VALUES + 1]).to_pylist())
        elif len(values := (column := numbers(table, name))[~np.isnan(column)]):
            self.known[name] += len(values)
            if len(seen) < 2:
                seen.update((values.min(), values.max()))


def check_monitor(monitor: Monitor) -> Check:
    warnings = list(_misplaced_features(monitor))
    days, source = monitor.reference.days, monitor.reference.source
    warnings += (
        f"`notify[{at}]`: {fault}" for at, url in enumerate(monitor.notify, 1) if (fault := delivery.check(url))
    )
    try:
        if errors := list(_absent_columns(monitor)):
            return Check(tuple(errors), tuple(warnings), 0)
        columns = columns_to_read(task := task_of(monitor), lambda names: infer_columns(monitor, names, days, source))
        columns = spell_columns(monitor, columns, days, source)
        survey = _survey(open_log(monitor, columns, days, source), task)
        warnings += _repeated_ids(monitor)
    except WhydriftError as error:
        return Check((str(error),), tuple(warnings), 0)
    if days and days.end > (latest := yesterday(monitor.timezone)):
        errors.append(
            f"The reference ends on {days.end}, which is not over. Set `reference.end` to {latest} or earlier."
        )
    if not survey.rows:
        errors.append(f"The reference ({days or source}) has no rows. Set `reference` to days or a source with data.")
    for problem in survey.problems:
        out_of = problem.out_of or survey.rows
        fatal = problem.kind == "unreadable" and problem.count > out_of / 2
        (errors if fatal else warnings).append(_in_words(problem, out_of, columns))
    if survey.rows:
        warnings += _weaknesses(monitor, survey)
    if survey.sample and isinstance(task, Supervised) and not errors:
        rows = survey.sample.labelled_rows if survey.known[monitor.target or ""] else survey.sample.rows
        for sign in implausible(task.knowing(task.fit(rows)), rows):
            (errors if sign.is_error else warnings).append(sign.message)
    return Check(tuple(errors), tuple(warnings), survey.rows)


def _misplaced_features(monitor: Monitor) -> Iterator[str]:
    roles = {monitor.target: "target", monitor.id: "id", monitor.timestamp: "timestamp"}
    roles |= dict.fromkeys(monitor.prediction_columns, "prediction")
    for key, names in (("features", monitor.feature_names), ("context", monitor.context)):
        for name in filter(roles.__contains__, names):
            yield f"`{name}` is the {roles[name]}, and as a feature it would pass for a cause. Remove it from `{key}`."


def _absent_columns(monitor: Monitor) -> Iterator[str]:
    wanted: list[tuple[Source, list[str]]] = [
        (monitor.source, [name for name in monitor.column_names if name != monitor.target or not monitor.labels.source])
    ]
    if reference := monitor.reference.source:
        wanted.append((reference, [*monitor.stored_features, *monitor.prediction_columns]))
    for source, names in wanted:
        if stored := read_table(source, 1).column_names:  # a source with no rows yet shows no columns
            pieces = first_rows(reader_for(source).read(ReadRequest(tuple(names))), SMALL_REFERENCE)
            present = {name for piece in pieces for name in piece.table.column_names}
            absent = [name for name in names if name not in present]
            yield from (f"{source} has no column `{name}`; {suggestion(name, stored)}" for name in absent[:20])


def _repeated_ids(monitor: Monitor) -> Iterator[str]:
    if monitor.labels.source and not monitor.reference.source:
        keys = logged_keys(monitor, monitor.reference.days)
        if repeats := int((np.diff(keys[keys != NO_ID]) == 0).sum()):
            yield (
                f"`{monitor.id}` repeats in {repeats:,} rows of the reference, and rows with one id share one label. "
                "If each prediction has its own outcome, give each its own id."
            )


def _survey(feed: Feed, task: Task) -> _Survey:
    survey, target = _Survey(), task.monitor.target
    for batch in feed.batches():
        for rows in feed.decode(batch).values():
            survey.rows += len(rows.table)
            survey.problems = merge_problems(survey.problems + rows.problems)
            for name in feed.decode.columns:
                survey.add(rows.table, name)
            unknown = (
                rows.table[target].is_null(nan_is_null=True).to_numpy() if target else np.ones(len(rows.table), bool)
            )
            sample = Sample.of(task.derive(rows.table), row_hashes(rows.table), ~unknown, _SAMPLE_ROWS).settled()
            survey.sample = survey.sample.merge(sample) if survey.sample else sample
    return survey


def _in_words(problem: DataProblem, out_of: int, columns: Mapping[str, Column]) -> str:
    share = f"{problem.count:,} of {out_of:,} rows"
    if problem.kind == "missing":
        return f"`{problem.column}` is absent from {share} of the reference. Add it there."
    hint = HINTS.get(columns[problem.column].kind, "") if problem.column in columns else "They belong to no day."
    return f"`{problem.column}` cannot be read in {share}{such_as(problem.example)}. {hint}"


def _weaknesses(monitor: Monitor, survey: _Survey) -> Iterator[str]:
    if survey.rows < SMALL_REFERENCE:
        yield (
            f"The reference is too small: {survey.rows:,} rows. Give it at least {SMALL_REFERENCE:,}, "
            "or chance will hide real changes."
        )
    if target := monitor.target:
        if not survey.known[target]:
            yield f"The reference has no labels in `{target}`, so performance cannot be judged. Use labelled days."
        elif len(survey.distinct[target]) == 1:
            yield "Every label in the reference is the same. Check `target` and `positive`, or use more days."
    for name in monitor.stored_features:
        if not survey.known[name]:
            yield f"`{name}` is null throughout the reference, so any value will count as drift. Use days that have it."
        elif len(survey.distinct[name]) == 1:
            yield f"`{name}` has one value throughout the reference, so any other will count as drift."
        elif len(survey.distinct[name]) > _MANY_VALUES:
            yield (
                f"`{name}` has over {_MANY_VALUES:,} categories; rare ones are pooled, and their drift is not seen. "
                "If it is free text, list it under `features.text`. If it is an id, remove it."
            )
