"""The keys of a monitor file."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import chain
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationInfo, field_validator, model_validator

from whydrift.base.days import DayRange
from whydrift.monitor import limits
from whydrift.monitor.features import Features
from whydrift.monitor.judging import JudgingSettings
from whydrift.monitor.operations import OperationSettings
from whydrift.monitor.section import Increasing, IsoDate, Name, Names, Section, as_list, plain_key, suggestion
from whydrift.monitor.source import Source
from whydrift.monitor.structure import StructureSettings

_SHAPE = Discriminator(lambda value: "[keys]" if isinstance(value, dict | Section) else "[plain]")
_ONE_OR_MANY = Discriminator(lambda value: "[many]" if isinstance(value, list | tuple) else "[one]")
_ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
_KEPT_NAME = re.compile(r"__(day|stamp|time|query|age|arrival|id)__")
TASKS_WITH = {
    "query": ("ranking",),
    "position": ("ranking",),
    "weight": ("binary", "multiclass", "regression", "ranking"),
    "confidence": ("multiclass", "binary"),
    "series": ("regression",),
    "horizon": ("regression",),
    "cutoff": ("binary",),
    "cost": ("binary", "multiclass"),
}

BinCount = Annotated[int, Field(ge=2, le=limits.BINS)]
Band = Annotated[float, Field(gt=0)]
Bands = Annotated[tuple[Band, Band], Increasing]
Grouping = Annotated[tuple[Name, ...], Field(min_length=1, max_length=limits.GROUPING_COLUMNS)]
SegmentColumns = Annotated[Annotated[Name, Tag("[one]")] | Annotated[Grouping, Tag("[many]")], _ONE_OR_MANY]
Classes = Annotated[dict[Name, Name], Field(max_length=limits.CLASSES)]
Prediction = Annotated[Annotated[Name, Tag("[plain]")] | Annotated[Classes, Tag("[keys]")], _SHAPE]


class _HasSource(Section):
    source: Source | None = None

    @model_validator(mode="before")
    @classmethod
    def _source_keys_directly(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"source": given}
        if not isinstance(given, dict) or "source" in map(plain_key, given):
            return given
        source = {key: value for key, value in given.items() if plain_key(key) in Source.model_fields}
        return {key: value for key, value in given.items() if key not in source} | {"source": source or None}


class _HasDays(Section):
    start: IsoDate | None = None
    end: IsoDate | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start}); swap them")
        return self


class ReferenceSettings(_HasSource, _HasDays):
    """A range of days, a source of its own, or a range of days in a source of its own."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.start) != bool(self.end) or not (self.start or self.source):
            raise ValueError("give both start and end, or a source such as `path: training.parquet`")
        if self.days and len(self.days) > limits.DAYS:
            raise ValueError(f"the limit is {limits.DAYS:,} days; give a shorter range")
        return self

    @property
    def days(self) -> DayRange | None:
        return DayRange(self.start, self.end) if self.start and self.end else None


class LabelSettings(_HasSource):
    """Without a source, labels are filled in later in the log itself."""

    wait_days: int = Field(30, ge=0, le=limits.DAYS)
    timestamp: Name | None = None  # when a label was delivered: of several for one id, the latest holds
    absent_means: Name | None = None  # the label of a row that has none once `wait_days` have passed
    exclude: dict[Name, Annotated[Names, Field(min_length=1)]] = {}  # by column, the values of rows that never get one


class ColumnSettings(Section):
    bins: BinCount | None = None
    edges: Annotated[tuple[float, ...], Field(min_length=1, max_length=limits.BINS), Increasing] | None = None
    special: tuple[float | str, ...] = Field((), max_length=limits.BINS)
    bands: Bands | None = None
    verbatim: bool = False  # categories stay exactly as they are spelt

    @field_validator("special", mode="before")
    @classmethod
    def _numbers_as_numbers(cls, given: Any) -> Any:
        """-9999 is a number, but 007 is a code."""
        codes = as_list(given)
        if not isinstance(codes, list | tuple) or not all(isinstance(code, str | int | float) for code in codes):
            raise ValueError("write a list of values, such as [-9999]")
        number = re.compile(r"[+-]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)(e[+-]?\d\d?)?", re.I)
        return [float(code) if number.fullmatch(str(code)) else code for code in codes]

    @model_validator(mode="after")
    def _bins_or_edges(self) -> Self:
        if self.bins and self.edges:
            raise ValueError("give bins or edges, not both")
        return self


class Mute(_HasDays):
    """Silences one feature, a range of days, or one feature within a range."""

    feature: Name | None = None
    reason: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_feature(cls, given: Any) -> Any:
        return {"feature": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _not_everything(self) -> Self:
        if not (self.feature or self.start or self.end):
            raise ValueError("give a feature, or a start and an end")
        return self

    def covers(self, day: date) -> bool:
        return (self.start or day) <= day <= (self.end or day)


class Monitor(OperationSettings, JudgingSettings, StructureSettings):
    name: str
    task: Annotated[Literal["binary", "multiclass", "regression", "ranking", "clustering", "projection"], _ANY_CASE]
    source: Source
    timestamp: Name
    timestamp_format: str | None = None
    timestamp_timezone: str | None = None
    timezone: str = "UTC"
    prediction: Prediction | None = None
    target: Name | None = None
    positive: Name | None = None
    query: Name | None = None
    position: Name | None = None
    confidence: Name | None = None
    series: Name | None = None
    horizon: Name | None = None
    threshold: float = 0.5
    features: Annotated[Annotated[Features, Tag("[keys]")] | Annotated[Names, Tag("[plain]")], _SHAPE]
    reference: ReferenceSettings
    id: Name | None = None
    labels: LabelSettings = LabelSettings()
    segments: Annotated[tuple[SegmentColumns, ...], Field(max_length=limits.GROUPINGS), BeforeValidator(as_list)] = ()
    context: Names = Field((), validate_default=True)
    model_version: Name | None = None
    bins: BinCount = 10
    bands: Bands = (0.10, 0.25)
    columns: dict[Name, ColumnSettings] = {}
    mute: Annotated[tuple[Mute, ...], BeforeValidator(as_list)] = ()
    engine: Annotated[Literal["local", "spark"], _ANY_CASE] = "local"

    _night: date | None = None

    @field_validator("context")
    @classmethod
    def _with_series_and_horizon(cls, context: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return (
            *context,
            *(name for key in ("series", "horizon") if (name := info.data.get(key)) and name not in context),
        )

    @field_validator("name")
    @classmethod
    def _safe_as_a_file_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w.-]{0,99}", name) or ".." in name:
            raise ValueError("use up to 100 letters, digits, _, - and single dots, starting with a letter or a digit")
        return name

    @field_validator("threshold")
    @classmethod
    def _a_chance(cls, threshold: float) -> float:
        if not 0 < threshold < 1:
            raise ValueError("it must be greater than 0 and less than 1; for points or log odds, write `cutoff`")
        return threshold

    @field_validator("timezone", "timestamp_timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            zones = sorted(available_timezones())
        if same := [zone for zone in zones if plain_key(zone) == plain_key(name)]:
            return same[0]
        city = [zone for zone in zones if plain_key(zone).endswith(f"/{plain_key(name)}")]
        fix = f"did you mean `{city[0]}`?" if city else "write a name such as UTC or America/New_York"
        raise ValueError(f"{name[:60]!r} is not a time zone; {fix}")

    @field_validator("timestamp_format")
    @classmethod
    def _strptime_codes(cls, text: str) -> str:
        codes = re.findall("%(.?)", text)
        if not ({"Y", "y"} & set(codes) and set(codes) <= set("aAbBdfHIjmMpSyYzZ") and len(set(codes)) == len(codes)):
            raise ValueError("write strptime codes in quotes, such as '%d/%m/%Y %H:%M'")
        return text

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for mistake in (
            *self._prediction_mistakes(),
            *self._column_mistakes(),
            *self._judging_mistakes(),
            *self._engine_mistakes(),
        ):
            raise ValueError(mistake)
        return self

    def _prediction_mistakes(self) -> Iterator[str]:
        classes = self.prediction if isinstance(self.prediction, dict) else None
        if classes is not None:
            distinct = len(set(classes.values())) == len(classes)
            if self.task == "multiclass" and not (distinct and len(classes) > 1):
                yield "`prediction`: give each class a probability column of its own, such as {cat: p_cat, dog: p_dog}"
            if self.task != "multiclass" and not (distinct and classes and len(set(self.quantiles)) == len(classes)):
                or_quantiles = " or a column for each quantile, such as {0.1: p10, 0.9: p90}," * (
                    self.task == "regression"
                )
                yield f"`prediction`: name one column for a {self.task} task,{or_quantiles} or set `task: multiclass`"
            if self.confidence:
                yield "`confidence`: it goes with a predicted class, and these probabilities say more; remove the key"
        elif self.confidence and self.prediction in (None, self.confidence):
            yield "`prediction`: name the column of the predicted class, which `confidence` is the chance of"
        elif not self.prediction_columns and self.task != "projection":
            yield "`prediction`: this is required; name the column that holds the model's output"
        if self.positive is not None and self.task != "binary":
            yield "`positive`: only a binary task has a positive class; remove the key"
        for key, tasks in TASKS_WITH.items():
            if getattr(self, key) is not None and self.task not in tasks:
                yield f"`{key}`: a {self.task} task has no use for it; remove the key, or set `task: {tasks[0]}`"
        if self.task == "ranking" and not self.query:
            yield "`query`: this is required; name the column that the items of one search or list share"
        if self.target in self.prediction_columns:
            yield "`target`: this is the prediction's column; name the column that holds the true outcome"
        if self.labels.source and not (self.id and self.target):
            yield "`labels`: they are joined by id; set both `id` and `target` to columns of the labels' source"
        if (self.labels.absent_means is not None or self.labels.exclude) and not self.target:
            yield "`labels`: no column holds them; set `target`"
        if self.labels.timestamp and not self.labels.source:
            yield "`labels.timestamp`: this is a column of the labels' own source; add `labels.source`"

    def _judging_mistakes(self) -> Iterator[str]:
        if self.cutoff is not None and "threshold" in self.model_fields_set:
            yield "`cutoff`: it says in the score's units what `threshold` says as a chance; remove one"
        if self.cost and bool(self.cost.matrix) != (self.task == "multiclass"):
            yield "`cost`: give a binary task false_negative and false_positive, and a multiclass task a matrix"
        if self.cost and not self.target:
            yield "`cost`: it needs labels; set `target`"
        if self.weight in (*self.feature_names, *self.context, *chain(*self.groupings), *self.prediction_columns):
            yield f"`weight`: `{self.weight}` has another role; give the log a copy of the column to weigh by"
        if self.weight and self.weight in (self.target, *(self.cost.columns if self.cost else ())):
            yield f"`weight`: `{self.weight}` is the target or a cost; give the log a copy of the column to weigh by"
        scores = self.prediction_columns if self.task != "clustering" else ()  # a cluster's id may change its meaning
        for alert in self.alerts:
            columns, known = alert.psi_columns(self.stored_features, scores), (*self.stored_features, *scores)
            if alert.psi and not (columns and set(columns) <= set(known)):
                yield f"`alerts`: `{alert.psi}` is no feature or score; {suggestion(alert.psi, known)}"
            if alert.segment and alert.segment_columns not in self.groupings:
                yield f"`alerts`: the segment `{alert.segment}` is not declared; list its column under `segments`"

    def _engine_mistakes(self) -> Iterator[str]:
        nightly = {"source": self.source, "labels.source": self.labels.source}
        for key, source in (nightly | {"reference.source": self.reference.source}).items():
            if source and source.spark_table and self.engine != "spark":
                yield f"`{key}.spark_table`: only Spark reads it; add `engine: spark`"
            if source and not (source.path or source.spark_table) and self.engine == "spark" and key in nightly:
                yield f"`{key}`: Spark reads a path or a spark_table; give one, or remove `engine: spark`"

    def _column_mistakes(self) -> Iterator[str]:
        if not self.feature_names:
            yield "`features`: list at least one of the model's inputs"
        if len(self.feature_names) + len(self.context) > limits.FEATURES:
            yield f"`features`: the limit is {limits.FEATURES:,}, with `context`; keep those that matter most"
            return
        for key, names in [("features", self.feature_names), *(("segments", columns) for columns in self.groupings)]:
            yield from (f"`{key}`: `{name}` is listed twice; remove one" for name, n in Counter(names).items() if n > 1)
        for name in filter(_KEPT_NAME.fullmatch, self.column_names):
            yield f"`{name}`: whydrift uses this column name itself; rename the column"
        if self.query in (*self.feature_names, *self.context, *chain(*self.groupings), *self.prediction_columns):
            yield f"`query`: `{self.query}` only tells one list from another; remove it from the other keys"
        known = dict.fromkeys(self.column_names)
        muted = [("mute", mute.feature) for mute in self.mute if mute.feature]
        for key, name in [("columns", name) for name in self.columns] + muted:
            if name not in known:
                yield f"`{key}`: the monitor has no column `{name}`; {suggestion(name, known)}"
                return
        for name in self.features.categorical if isinstance(self.features, Features) else ():
            if name in self.columns and self.columns[name].edges:
                yield f"`columns.{name}.edges`: a categorical feature has no edges; remove them, or list it as numeric"

    @property
    def stored_features(self) -> tuple[str, ...]:
        """The features as the user lists them, and as the source holds them."""
        return self.features.names if isinstance(self.features, Features) else self.features

    @property
    def encoded_features(self) -> tuple[str, ...]:
        """The embeddings and texts."""
        return self.features.embedding + self.features.text if isinstance(self.features, Features) else ()

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The columns that are analysed as features: the stored ones, and the aspects of embeddings and texts."""
        return (*self.stored_features, *self.features.aspects) if isinstance(self.features, Features) else self.features

    def feature_of(self, column: str) -> str:
        """The user's name for a column that is analysed."""
        return self.features.aspects.get(column, column) if isinstance(self.features, Features) else column

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        """All that the model gave, or that was made of it."""
        outputs = self.prediction.values() if isinstance(self.prediction, dict) else [self.prediction]
        return tuple(dict.fromkeys(filter(None, [*outputs, self.position, self.confidence])))

    @property
    def quantiles(self) -> tuple[float, ...]:
        """The levels that a forecast's columns stand for."""
        levels = self.prediction if self.task == "regression" and isinstance(self.prediction, dict) else ()
        return tuple(float(level) for level in levels if re.fullmatch(r"0?\.0*[1-9]\d*", level))

    @property
    def groupings(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each declared segment, then the same by model version."""
        declared = [(segment,) if isinstance(segment, str) else segment for segment in self.segments]
        declared += [(self.horizon,)] if self.horizon else []
        version = self.model_version
        by_version = [(version, *columns) for columns in [(), *declared] if version not in columns] if version else []
        return tuple(dict.fromkeys(declared + by_version))

    @property
    def column_names(self) -> tuple[str, ...]:
        """Every column that the monitor names."""
        grouped = [name for columns in self.groupings for name in columns]
        names = [*self.stored_features, *self.prediction_columns, *self.context, *grouped, *self.labels.exclude]
        names += [*filter(None, [self.weight]), *(self.cost.columns if self.cost else ())]
        return tuple(dict.fromkeys(filter(None, [*names, self.target, self.query, self.id, self.timestamp])))

    @property
    def night(self) -> date | None:
        """The day whose night is being run, which stands for today. None outside a night."""
        return self._night

    def on_night(self, day: date) -> Self:
        monitor = self.model_copy()
        monitor._night = day
        return monitor

    def settings_for(self, column: str) -> ColumnSettings:
        return self.columns.get(column, ColumnSettings())
