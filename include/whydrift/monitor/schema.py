"""The keys of a monitor file."""

from datetime import date
from typing import Literal

from pydantic import Field

from whydrift.days import DayRange
from whydrift.monitor.operations import OperationSettings
from whydrift.monitor.section import Section
from whydrift.monitor.source import Source
from whydrift.monitor.structure import StructureSettings


class Features(Section):
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()


class ReferenceSettings(Section):
    """A range of days, a source of its own, or a range of days in a source of its own."""

    start: date | None = None
    end: date | None = None
    source: Source | None = None

    @property
    def days(self) -> DayRange | None:
        return DayRange(self.start, self.end) if self.start and self.end else None


class Labels(Section):
    source: Source | None = None  # without one, labels are filled in later in the log itself
    wait_days: int = Field(30, ge=0)
    timestamp: str | None = None  # when a label was delivered: of several for one id, the latest holds


class ColumnSettings(Section):
    bins: int | None = Field(None, ge=2)
    edges: tuple[float, ...] | None = None
    special: tuple[float | str, ...] = ()
    bands: tuple[float, float] | None = None
    verbatim: bool = False  # categories stay exactly as they are spelt


class Mute(Section):
    """Silences one feature, a range of days, or one feature within a range."""

    feature: str | None = None
    start: date | None = None
    end: date | None = None
    reason: str | None = None

    def covers(self, day: date) -> bool:
        return (self.start or day) <= day <= (self.end or day)


class Monitor(OperationSettings, StructureSettings):
    name: str
    task: Literal["binary", "multiclass", "regression", "clustering", "projection"]
    source: Source
    timestamp: str
    timestamp_format: str | None = None
    timezone: str = "UTC"
    prediction: str | dict[str, str] | None = None
    target: str | None = None
    positive: str | None = None
    threshold: float = Field(0.5, gt=0, lt=1)
    features: Features | tuple[str, ...]
    reference: ReferenceSettings
    id: str | None = None
    labels: Labels = Labels()
    segments: tuple[str | tuple[str, ...], ...] = ()
    context: tuple[str, ...] = ()
    model_version: str | None = None
    bins: int = Field(10, ge=2)
    bands: tuple[float, float] = (0.10, 0.25)
    columns: dict[str, ColumnSettings] = {}
    mute: tuple[Mute, ...] = ()
    engine: Literal["local", "spark"] = "local"

    @property
    def feature_names(self) -> tuple[str, ...]:
        features = self.features
        return features.numeric + features.categorical if isinstance(features, Features) else features

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        if isinstance(self.prediction, dict):
            return tuple(self.prediction.values())
        return (self.prediction,) if self.prediction else ()

    @property
    def groupings(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each declared segment, then the same by model version."""
        declared = [(segment,) if isinstance(segment, str) else segment for segment in self.segments]
        version = self.model_version
        by_version = [(version, *columns) for columns in [(), *declared] if version not in columns] if version else []
        return tuple(dict.fromkeys(declared + by_version))

    def settings_for(self, column: str) -> ColumnSettings:
        return self.columns.get(column, ColumnSettings())
