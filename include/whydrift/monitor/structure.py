"""Settings for feature importance and for the unsupervised tasks."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from whydrift.monitor.section import Section, suggestion
from whydrift.monitor.source import Source

# A monitor file may name these and nothing else, so it can never import code.
CLUSTERERS = dict.fromkeys(
    (
        "AffinityPropagation", "AgglomerativeClustering", "Birch", "BisectingKMeans", "DBSCAN", "HDBSCAN", "KMeans",
        "MeanShift", "MiniBatchKMeans", "OPTICS", "SpectralClustering",
    ),
    "sklearn.cluster",
) | dict.fromkeys(("BayesianGaussianMixture", "GaussianMixture"), "sklearn.mixture")  # fmt: skip


def _typed(value: Any) -> Any:
    """A monitor file's values arrive as text, and scikit-learn wants 0.5 as a number."""
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value.lower())
        with suppress(ValueError):
            return float(value)
    return value


class Stability(Section):
    """How resamples of a day are clustered again."""

    clusterer: str = "KMeans"
    parameters: dict[str, Annotated[bool | int | float | str | None, BeforeValidator(_typed)]] = {}
    resamples: int = Field(20, ge=2, le=200)

    @field_validator("clusterer")
    @classmethod
    def _known(cls, name: str) -> str:
        for known, module in CLUSTERERS.items():
            if name.replace("-", "").lower() in (known.lower(), f"{module}.{known}".lower()):
                return known
        raise ValueError(f"{name[:60]!r} is not one of scikit-learn's clusterers; {suggestion(name, CLUSTERERS)}")

    @field_validator("parameters")
    @classmethod
    def _no_cache_folder(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if "memory" in parameters:
            raise ValueError("`memory` would keep rows and pickles on disk; remove it")
        return parameters


class Factorisation(Section):
    method: Annotated[Literal["pca", "nmf"], BeforeValidator(lambda word: str(word).strip().lower())] = "pca"
    components: int | None = Field(None, ge=1, le=200)


class SuppliedImportance(Section):
    source: Source


class StructureSettings(Section):
    """Top-level keys of the monitor file that shape what is learnt from the reference."""

    importance: SuppliedImportance | None = None
    standardise: bool | None = None  # by default, unless the features seem to share a unit
    stability: Stability = Stability()
    projection: Factorisation = Factorisation()
