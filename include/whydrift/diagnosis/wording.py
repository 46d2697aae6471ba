"""The sentences of a diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from whydrift.analyses.challenger import Gain
from whydrift.analyses.errors.loss import Errors, LossChange
from whydrift.analyses.errors.segments import Segment
from whydrift.analyses.errors.signal_loss import SignalLoss, Swap
from whydrift.analyses.inputs import FeatureChange, impact_of
from whydrift.analyses.profile import Kind
from whydrift.base.findings import Row, Suspect
from whydrift.base.phrases import LOOK_OUTSIDE, figure, listed, percent, quoted
from whydrift.reference.fitted import Reference
from whydrift.tasks import Supervised
from whydrift.tasks.classification import Classifier

ScoreFault = Literal["flat", "inverted", "misplaced", "noisy", "rescaled", "shifted"]
Losses = tuple[float, float]  # usually, and now


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def loss_and(reference: Reference, losses: Losses, rest: str) -> str:
    task = reference.task_as(Supervised)
    words = task.metrics[task.loss_name].words
    return f"{words[0].upper()}{words[1:]} is {figure(losses[1])}, usually {figure(losses[0])}{rest}"


def with_impact(reference: Reference, change: FeatureChange) -> str:
    impact = impact_of(reference, change.displacement)
    effect = f" That moves the predictions by {figure(round(impact, 2))} of their standard deviation." if impact else ""
    return f"{change.evidence}.{effect}"


def broken_input(reference: Reference, change: FeatureChange, losses: Losses | None) -> str:
    if losses:
        return loss_and(
            reference,
            losses,
            f": {change.evidence}{'' if change.defect else ', and the outcomes did not move with it'}.",
        )
    return with_impact(reference, change) + ("" if change.defect else " The columns that go with it did not move.")


def lost_links(name: str, lost: float) -> str:
    return f"{name} has lost {percent(min(lost, 1))} of its correlation with the other columns, as after a bad join"


def signal_loss(loss: SignalLoss) -> str:
    if loss.lost < 1.35:
        return (
            f"{loss.feature} looks as it did but has lost {percent(min(loss.lost, 1))} of its bearing on the outcome, "
            "as when it is joined to the wrong rows, or noise is added to it"
        )
    return f"{loss.feature} looks as it did but its bearing on the outcome is reversed, as when its sign is flipped"


def swapped(swap: Swap) -> str:
    first, second = map(quoted, swap.codes)
    where = f"where {swap.feature} is {first} the outcomes are those of {second}"
    return f"{where}, and the reverse, as when two codes trade places"


def harder_cases(reference: Reference, change: LossChange, suspects: Sequence[Suspect]) -> str:
    text = f", because harder cases arrived{f': {suspects[0].evidence}' if suspects else ''}."
    same = " The model does on each kind of case as it did before." if change.rate < change.mix / 3 else ""
    return loss_and(reference, change.losses, text + same)


def place(reference: Reference, errors: Errors, segment: Segment, row: Row) -> str:
    where = f"where {segment} ({percent(segment.rows.mean())} of rows)"
    if errors.direction is not None:
        return f"{where} {_rates(reference, errors, int(np.abs(errors.direction).argmax()), segment.rows)}"
    usually = "" if row["reference_value"] is None else f", usually {figure(row['reference_value'])}"
    return f"{where} the loss is {figure(row['value'])}{usually}"


def _rates(reference: Reference, errors: Errors, output: int, rows: np.ndarray | slice) -> str:
    seen, expected = (each[rows, output].mean() for each in (errors.cases.outcomes, errors.expected.outcomes))
    classes = reference.task_as(Classifier).class_names
    name = quoted(classes[output]) if errors.cases.outcomes.shape[1] > 1 else "positive"
    return f"the outcome is {name} in {percent(seen)} of rows, against {percent(expected)} expected"


def changed_segment(where: str, share: float | None) -> str:
    part = "" if share is None else f", which is {percent(share)} of the extra loss"
    return f"The same inputs now lead to other outcomes: {where}{part}."


def changed_dependence(columns: Sequence[str], places: Sequence[str]) -> str:
    return f"The outcome now depends differently on {listed(columns)}{f': {places[0]}' if places else ''}."


def error_model_part(name: str, share: float) -> str:
    return f"{name} accounts for {percent(share)} of what the error model explains"


def declared_segment(name: str, gap: float) -> str:
    return f"in the segment {name} the loss is {figure(gap)} above its usual level"


def no_place(errors: Errors, certain: float) -> str:
    """With a clause on the mean outcome, where it is far from what was expected."""
    outcomes, expected = errors.cases.outcomes, errors.expected.outcomes
    gaps, level = (outcomes - expected)[:, 0], ""
    if outcomes.shape[1] == 1 and abs(gaps.mean()) * len(gaps) ** 0.5 > certain * gaps.std():
        level = f". The mean outcome is {figure(outcomes.mean())}, against {figure(expected.mean())} expected"
    return f"{level}, {LOOK_OUTSIDE}"


def changed_rate(reference: Reference, errors: Errors, output: int) -> str:
    return f"Overall {_rates(reference, errors, output, slice(None))}, {LOOK_OUTSIDE}"


def changed_scores(
    version: str | None, fault: ScoreFault | None, levels: Mapping[Kind, tuple[float, float]], rise: float | None
) -> str:
    (faithful, fidelity), (usual, dispersion), (level, offset) = (
        levels[kind] for kind in ("fidelity", "score_dispersion", "score_offset")
    )
    correlation = f"their correlation with what these inputs used to score is {fidelity:.2f}, usually {faithful:.2f}"
    what = {
        None: "are not what these inputs used to score",
        "flat": "are flat: they hardly differ from row to row",
        "inverted": f"are inverted: {correlation}",
        "misplaced": f"are spread as usual but seem to be on the wrong rows: {correlation}",
        "noisy": f"no longer follow the inputs: {correlation}",
        "rescaled": f"are rescaled: they spread {figure(dispersion / (usual or 1))} times as far as they used to",
        "shifted": f"are {offset - level:+.2g} standard deviations from what these inputs used to score",
    }[fault]
    whose = "the scores" if version is None else f"the scores of model version {quoted(version)}"
    cost = "" if rise is None else f", and on like rows the loss is {percent(rise)} higher than the earlier model's"
    return f"{whose} {what}{cost}"


def decay(reference: Reference, losses: Losses | None, mostly_mix: bool, days: int) -> str:
    if not losses:
        return "The model has gone stale: recent rows hold something that it does not know."
    why = "because harder cases arrive" if mostly_mix else "with no one day on which it broke"
    return loss_and(reference, losses, f", over the last {days} days and against the reference, {why}.")


def retraining_gain(gain: Gain | None) -> str:
    if gain is None:
        return "What retraining would gain is unknown."
    interval = f"{max(gain.lower, 0):.0%} to {max(gain.upper, 0):.0%}"
    return (
        f"Retraining on the last {gain.days} days would remove about {max(gain.share, 0):.0%} of the loss ({interval})."
    )


def no_gain(gain: Gain) -> str:
    if gain.premature:
        return "Too few rows have come since to retrain on. Check whether the change is meant to last."
    share, most = max(gain.share, 0), max(gain.upper, 0)
    return f"Retraining would not help: it would remove about {share:.0%} of the loss, and at most {most:.0%}."
