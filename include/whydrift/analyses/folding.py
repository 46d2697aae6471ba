"""Put what was found in the aspects of an embedding or a text back under the feature's own name."""

import json
from dataclasses import replace

from whydrift.analyses.drift import BinDrift, Drift, Influence, as_tables, band
from whydrift.base.findings import Finding, Results, Row, Suspect
from whydrift.monitor import Monitor
from whydrift.monitor.features import aspect_name


def fold(monitor: Monitor, results: Results) -> Results:
    if not monitor.encoded_features:
        return results
    tables = dict(results.tables)
    for feature in monitor.encoded_features if "feature_drift" in tables else ():
        tables |= _one_drift(monitor, feature, tables["feature_drift"], tables.get("feature_bins", []))
    if "suspect_segments" in tables:
        tables["suspect_segments"] = [marked(monitor, row) for row in tables["suspect_segments"]]
    movements = [each for each in results.movements if monitor.feature_of(each.feature) == each.feature]
    return replace(results, tables=tables, findings=_findings(monitor, results.findings), movements=movements)


def _one_drift(monitor: Monitor, feature: str, drift: list[Row], bins: list[Row]) -> dict[str, list[Row]]:
    """The PSI and the bins of the column that moved most, and the importance and the impact of them all."""

    def others(rows: list[Row]) -> list[Row]:
        return [row for row in rows if monitor.feature_of(row["feature"]) != feature]

    own = [row for row in drift if monitor.feature_of(row["feature"]) == feature]
    drifts = [Drift(**row) for row in own if "psi" in row]
    folded = as_tables([_most_moved(monitor, feature, drifts, bins)] if drifts else [])
    if parts := [Influence(**row) for row in own if "impact" in row]:
        shares = [each.importance for each in parts if each.importance is not None]
        impact = max((each.impact for each in parts if each.impact is not None), default=None)
        whole = Influence(feature, sum(shares) if shares else None, impact, any(each.unusual for each in parts))
        folded["feature_drift"].append(vars(whole))
    return {name: others(rows) + folded[name] for name, rows in (("feature_drift", drift), ("feature_bins", bins))}


def _most_moved(monitor: Monitor, feature: str, drifts: list[Drift], bins: list[Row]) -> Drift:
    most = max(drifts, key=lambda each: (each.psi is None, each.psi))
    if most.psi is not None and most.p_value is not None:
        p_value = min(len(drifts) * most.p_value, 1.0)  # it is the largest of several
        most = replace(most, band=band(most.psi, monitor.settings_for(feature).bands or monitor.bands), p_value=p_value)
    aspect = most.feature.removeprefix(aspect_name(feature, "")) + " " if most.feature != feature else ""
    own = (BinDrift(**row) for row in bins if row["feature"] == most.feature)
    return replace(most, feature=feature, bins=tuple(replace(b, feature=feature, label=aspect + b.label) for b in own))


def marked(monitor: Monitor, segment: Row) -> Row:
    """A condition on a topic, a cluster or an aspect cannot be tested on the user's own rows."""
    conditions = [
        each | {"derived_from": feature} if (feature := monitor.feature_of(each["column"])) in encoded else each
        for encoded in [monitor.encoded_features]
        for each in json.loads(segment["conditions"])
    ]
    return segment | {"conditions": json.dumps(conditions, ensure_ascii=False)}


def _findings(monitor: Monitor, findings: list[Finding]) -> list[Finding]:
    """One fault shows in each of a feature's columns, and is told once."""
    folded: dict[object, Finding] = {}
    for position, finding in enumerate(findings):
        suspects: dict[str, Suspect] = {}
        for suspect in finding.suspects:
            suspects.setdefault(name := monitor.feature_of(suspect.feature), replace(suspect, feature=name))
        finding = replace(finding, suspects=tuple(suspects.values()))
        is_fault = finding.cause == "data" and finding.subject in monitor.encoded_features
        folded.setdefault(finding.subject if is_fault else position, finding)
    return list(folded.values())
