"""Put a rise in the loss down to broken data, a harder population, a changed concept, or nothing that is logged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from whydrift.analyses.errors.labels import Labelled
from whydrift.analyses.errors.loss import Errors, LossBaseline, LossChange, loss_change, reference_errors
from whydrift.analyses.errors.segments import Location, locate, sharpest_bin, suspects_in
from whydrift.analyses.errors.signal_loss import is_made_up_for, lost_signal, residual_test
from whydrift.analyses.inputs import FeatureChange, InputDrift
from whydrift.analyses.performance import ReferencePerformance, loss_of
from whydrift.base.caching import cached_property
from whydrift.base.findings import Cause, Finding, Results, Row, Suspect, Urgency
from whydrift.base.phrases import LOOK_OUTSIDE, figure, listed, percent
from whydrift.diagnosis.base_rates import outcome_results
from whydrift.diagnosis.thresholds import CERTAIN, CLEAR, SUSPICIOUS, WORSE
from whydrift.diagnosis.unlabelled import matters, suspect
from whydrift.reference.expectation import Expectation
from whydrift.reference.fitted import Reference
from whydrift.reference.surrogate import PermutationImportance
from whydrift.scan import Scan
from whydrift.tasks import Supervised
from whydrift.tasks.classification import Classifier

BLAME = 0.2  # the part of the rise that a cause must account for
METRIC_WORDS = {"log_loss": "Log loss", "mse": "Mean squared error"}


@dataclass
class Inquiry:
    reference: Reference
    task: Supervised
    scan: Scan
    labelled: Labelled
    inputs: InputDrift
    weekday: int

    @cached_property
    def errors(self) -> Errors:
        cases = self.labelled.cases
        return Errors(
            cases, self.reference[Expectation].of(self.reference, cases.table), self.reference[LossBaseline].cap
        )

    @cached_property
    def _reweighted(self) -> list[tuple[float, float]]:
        """The reference's mean loss and mean excess: as it is, then reweighted on each further root of the shift."""
        shift, reference = self.inputs.shift, reference_errors(self.reference)
        bins, losses = self.reference.plan.bins, np.minimum(reference.cases.losses, reference.cap)
        positions = {
            driver.feature: bins[driver.feature].positions(reference.cases.table, driver.feature)
            for driver in shift.drivers
        }
        weights = [shift.weights(positions, drivers) for drivers in range(len(shift.drivers) + 1)]
        return [(float(np.average(losses, weights=w)), float(np.average(reference.excess, weights=w))) for w in weights]

    @cached_property
    def change(self) -> LossChange:
        """Reweighting the reference shows what the error model underrates, and stands in where it was misled."""
        harder = misjudged = 0.0
        if self.inputs.shift.drivers:
            harder, misjudged = np.subtract(self._reweighted[-1], self._reweighted[0])
        if self._is_misled:
            usual = self.reference[LossBaseline]
            foreseen = np.minimum(self.errors.expected.losses, usual.cap).mean()
            misjudged = harder - (foreseen - usual.loss.centres[self.weekday] + usual.excess.centres[self.weekday])
        return loss_change(self.reference, self.labelled, self.errors, self.weekday, float(misjudged))

    @property
    def _is_misled(self) -> bool:
        """Whether the expected losses were worked out from an input that is broken, or from scores that it moved."""
        read = self.reference[Expectation].feature_names
        return any(
            change.defect and (change.feature in read or matters(self.reference, change))
            for change in self.inputs.changes
        )

    @cached_property
    def location(self) -> Location:
        return locate(self.reference, self.errors)

    @cached_property
    def losses(self) -> tuple[float, float]:
        """The reference's and the day's. Exact, unless the day's labelled rows had to be balanced."""
        before = self.reference[ReferencePerformance].by_segment["all"][self.task.loss_name]
        exact = loss_of(self.task, self.scan.segments[0].totals)
        assert before is not None
        return before, exact if self.labelled.complete and exact is not None else float(self.errors.cases.losses.mean())

    def results(self) -> Results:
        reference, results, finding = self.reference, Results({"loss_changes": [self._loss_row()]}), None
        if self.change.z_score >= SUSPICIOUS and self.change.material:
            finding = self._broken() or self._sound_inputs()
        elif sharpest_bin(reference, self.errors, self.inputs, 0.01 * reference[LossBaseline].mean) > CLEAR:
            place = self._concept(whole_is_worse=False)
            finding = place and (self._broken() or place)
        if finding:
            segments = self._segment_rows if finding.cause == "concept" else []
            return Results.join([results, Results({"suspect_segments": segments}, [finding])])
        if isinstance(self.task, Classifier) and self.labelled.complete:
            outcomes = outcome_results(reference, self.errors, self.inputs, self.weekday, self.scan.labelled_count)
            return Results.join([results, outcomes])
        return results

    def _loss_row(self) -> Row:
        change, usual, (before, now) = self.change, self.reference[LossBaseline], self.losses
        # The usual pattern of the week is a matter of which cases arrive, so it counts as mix.
        week = float(usual.loss.centres[self.weekday]) - usual.mean
        mix = change.mix + week if self.labelled.complete else now - before - change.rate
        row = {"metric": self.task.loss_name, "reference_loss": before, "loss": now, "change": now - before}
        row |= {"mix": mix, "rate": now - before - mix}
        return row | {"usual_spread": change.spread, "row_count": self.scan.labelled_count}

    @cached_property
    def _segment_rows(self) -> list[Row]:
        return [
            segment.row(self.reference, self.errors.cases, self.scan.labelled_count)
            | {"rank": rank, "loss_share": segment.excess / max(self.change.rate, segment.excess)}
            for rank, segment in enumerate(self.location.segments, 1)
        ]

    def _finding(
        self, kind: str, cause: Cause, urgency: Urgency, text: str, suspects: Sequence[Suspect] = ()
    ) -> Finding:
        before, now = self.losses
        headline = f"{METRIC_WORDS[self.task.loss_name]} is {figure(now)}, usually {figure(before)}"
        return Finding(kind, cause, urgency, f"{headline}{text}", tuple(suspects), from_labels=True)

    def _broken(self) -> Finding | None:
        rise, impacts = self.change.squared_rise, self.inputs.impacts

        @cache
        def doubt(feature: str) -> float:
            assert impacts
            return residual_test(impacts, self.errors, feature)

        def is_to_blame(change: FeatureChange, part: float) -> bool:
            if change.displacement is None or impacts is None:
                return bool(change.defect) and self.change.z_score >= WORSE
            if change.displacement < part * rise / 2 or change.manner in ("driver", "correlate"):
                return False
            is_large = change.displacement >= part * rise
            if change.defect:  # the surrogate can underrate a value that it has never seen, but the outcomes do not
                return is_large or doubt(change.feature) > 2 * CERTAIN
            if not is_large or self._is_outdone(change.displacement):
                return False
            if change.manner != "alone":
                return doubt(change.feature) > CLEAR
            # A reversed or replaced column parts from the outcomes too, but in no set direction.
            is_vast = change.displacement > 2 * BLAME * rise and self.change.rate_z_score >= CERTAIN
            return is_vast or doubt(change.feature) > 2

        if not any(is_to_blame(change, BLAME) for change in self.inputs.changes):
            return None
        culprits = [change for change in self.inputs.changes if is_to_blame(change, BLAME / 2)]
        # Two inputs that changed at once share the surrogate's credit, so what the model leaned on before counts too.
        shares = self.reference[PermutationImportance].shares
        culprits.sort(key=lambda change: -(change.displacement or 0) * (shares.get(change.feature, 0) + 0.02) ** 0.5)
        first = culprits[0]
        if not first.defect and self.change.rate_z_score < WORSE and self.change.z_score < WORSE:
            return None
        if first.rivals and impacts and (fade := lost_signal(impacts, self.errors, [first.feature, *first.rivals])):
            first = next(change for change in self.inputs.changes if change.feature == fade.feature)
            culprits = [first, *(change for change in culprits if change is not first)]
        total = max(sum(change.displacement or 0 for change in culprits), rise)
        suspects = [suspect(c, None if c.displacement is None else c.displacement / total) for c in culprits[:5]]
        tail = "" if first.defect else ", and the outcomes did not move with it"
        return self._finding(first.kind_of_fault, "data", "now", f": {first.evidence}{tail}.", suspects)

    def _is_outdone(self, displacement: float) -> bool:
        """Whether a segment of columns that did not change explains more than a shifted input could."""
        changed = {change.feature for change in self.inputs.changes}
        return any(
            segment.gain > displacement and changed.isdisjoint(each.column for each in segment.conditions)
            for segment in self.location.segments[:1]
        )

    def _sound_inputs(self) -> Finding | None:
        harder = self._harder()
        if harder and harder.suspects:
            return harder
        return self._faded() or self._concept() or harder or self._unexplained()

    def _harder(self) -> Finding | None:
        change, drivers = self.change, self.inputs.shift.drivers
        if change.mix < change.rise / 2 or (change.rate_z_score >= CERTAIN and change.mix < 0.7 * change.rise):
            return None
        changes = {each.feature: each for each in self.inputs.changes}
        parts = np.diff([loss for loss, _ in self._reweighted]) / change.rise if drivers else []
        ranked = sorted(
            (
                (changes[driver.feature], float(part))
                for driver, part in zip(drivers, parts, strict=True)
                if part > BLAME / 2
            ),
            key=lambda pair: -min(pair[1], 1) * (2 if pair[0].manner == "driver" else 1),
        )
        suspects = [suspect(each, min(part, 1.0)) for each, part in ranked]
        if not suspects and (change.z_score < WORSE + 0.5 or not self.labelled.complete):
            return None
        text = f", because harder cases arrived{f': {suspects[0].evidence}' if suspects else ''}."
        if change.rate_z_score < WORSE:
            text += " The model does on each kind of case as it did before."
        urgency: Urgency = "lasting" if suspects and change.z_score >= WORSE else "never"
        return self._finding("harder_cases", "population", urgency, text, suspects)

    def _faded(self) -> Finding | None:
        inputs = self.inputs
        if not inputs.impacts or self.change.z_score < WORSE:
            return None
        fade = lost_signal(
            inputs.impacts, self.errors, [name for name in inputs.moves if name not in inputs.well_linked]
        )
        if (
            not fade
            or fade.z_score < CERTAIN
            or not 0.25 < fade.lost < 1.35
            or fade.gain < BLAME * self.change.squared_rise
        ):
            return None
        rivals = [segment for segment in self.location.segments if segment.gain > fade.gain]
        if any(self._is_misled or not is_made_up_for(self.errors, segment.rows) for segment in rivals):
            return None
        evidence = (
            f"{fade.feature} looks as it did but has lost {percent(min(fade.lost, 1))} of its bearing on the outcome, "
            "as when it is joined to the wrong rows"
        )
        return self._finding("broken_input", "data", "now", f": {evidence}.", [Suspect(fade.feature, evidence, 1.0)])

    def _concept(self, whole_is_worse: bool = True) -> Finding | None:
        change, usual = self.change, self.reference[LossBaseline]
        if whole_is_worse and change.rate <= 0:
            return None
        location, segments = self.location, self.location.segments
        own = sum(segment.own_excess for segment in segments)
        named = bool(segments) and own >= max(1.5 * BLAME * change.rate, 0.02 * usual.mean)
        if change.z_score < WORSE:
            named = named and segments[0].z_score >= (CLEAR if whole_is_worse else CERTAIN)
        diffuse = change.z_score >= WORSE and location.z_score >= CLEAR and location.gain >= BLAME * change.squared_rise
        if not named and not diffuse:
            return None
        total = sum(location.ranking.values())
        modelled = {
            name: Suspect(
                name, f"{name} accounts for {percent(gain / total)} of what the error model explains", gain / total
            )
            for name, gain in location.ranking.items()
            if location.z_score >= WORSE and gain > total / 10
        }
        places = [_place(row) for row in self._segment_rows]
        suspects = suspects_in(zip(segments, places, (row["loss_share"] for row in self._segment_rows), strict=True))
        if named and not (diffuse and location.gain > 1.5 * sum(segment.gain for segment in segments)):
            share = percent(self._segment_rows[0]["loss_share"])
            part = f", which is {share} of the extra loss" if whole_is_worse else ""
            text = f". The same inputs now lead to other outcomes: {places[0]}{part}."
            ranked = suspects | {
                name: each for name, each in modelled.items() if name not in suspects and (each.share or 0) > 1 / 3
            }
        else:
            place = f": {places[0]}" if places else ""
            text = f". The outcome now depends differently on {listed(list(modelled))}{place}."
            ranked = modelled | suspects
        return self._finding("concept", "concept", "lasting", text, list(ranked.values())[:5]) if ranked else None

    def _unexplained(self) -> Finding | None:
        change = self.change
        z_score = change.z_score if self.labelled.complete else min(change.z_score, change.rate_z_score)
        if z_score < WORSE or change.rate_z_score < SUSPICIOUS:
            return None
        urgency: Urgency = "now" if z_score >= CERTAIN else "lasting"
        return self._finding("unexplained", "unexplained", urgency, f"{self._level()}, {LOOK_OUTSIDE}")

    def _level(self) -> str:
        """A clause on the mean outcome, where it is far from what was expected."""
        outcomes, expected = self.errors.cases.outcomes, self.errors.expected.outcomes
        gaps = (outcomes - expected)[:, 0]
        if outcomes.shape[1] > 1 or abs(gaps.mean()) * len(gaps) ** 0.5 <= CERTAIN * gaps.std():
            return ""
        return f". The mean outcome is {figure(outcomes.mean())}, against {figure(expected.mean())} expected"


def _place(segment: Row) -> str:
    usually = "" if segment["reference_value"] is None else f", usually {figure(segment['reference_value'])}"
    where = f"where {segment['description']} ({percent(segment['row_share'])} of rows)"
    return f"{where} the loss is {figure(segment['value'])}{usually}"
