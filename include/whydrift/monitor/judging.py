"""The keys by which a team says what it cares about."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from whydrift.errors import WhydriftError
from whydrift.monitor import limits
from whydrift.monitor.section import Name, Names, Section, as_list, suggestion

Price = Annotated[float | Name, Field(union_mode="left_to_right")]  # an amount, or the column that holds each row's
_CELLS = ("true_negative", "false_positive", "false_negative", "true_positive")


class Cost(Section):
    true_negative: Price | None = None
    false_positive: Price | None = None
    false_negative: Price | None = None
    true_positive: Price | None = None
    matrix: dict[Name, dict[Name, Price]] = {}  # for more than two classes: by actual class, then predicted class

    @model_validator(mode="before")
    @classmethod
    def _accept_the_amount_lost(cls, given: Any) -> Any:
        return {"false_negative": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.matrix) == bool(self._cells):
            raise ValueError("give false_negative and false_positive, or for more than two classes a matrix")
        return self

    @property
    def _cells(self) -> dict[tuple[int, int], float | str]:
        return {divmod(at, 2): price for at, name in enumerate(_CELLS) if (price := getattr(self, name)) is not None}

    @property
    def columns(self) -> list[str]:
        prices = [*self._cells.values(), *(price for row in self.matrix.values() for price in row.values())]
        return [price for price in prices if isinstance(price, str)]

    def prices(self, classes: Sequence[str]) -> dict[tuple[int, int], float | str]:
        """By the positions of the actual and the predicted class."""
        cells = {(actual, guess): price for actual, row in self.matrix.items() for guess, price in row.items()}
        for name in (name for cell in cells for name in cell if name not in classes):
            raise WhydriftError(f"`cost.matrix`: there is no class `{name}`; {suggestion(name, classes)}")
        return self._cells | {(classes.index(a), classes.index(b)): price for (a, b), price in cells.items()}


class Alert(Section):
    """A rule of the team's own, on a metric or on a column's PSI."""

    metric: Name | None = None
    psi: Name | None = None
    above: float | None = None
    below: float | None = None
    days: int = Field(1, ge=1, le=limits.DAYS)
    segment: Name | None = None  # a column under `segments`, for each of its values; or one, as `country=DE`

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.metric) == bool(self.psi):
            raise ValueError("give a metric or a psi, as in {metric: auc, below: 0.75} or {psi: score, above: 0.25}")
        if self.above is None and self.below is None:
            raise ValueError("give the limit, as `above` or `below`")
        if self.psi and self.below is not None:
            raise ValueError("a PSI is worse when it is higher; write `above`")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("every value would break this rule; swap `above` and `below`")
        return self

    def excess(self, value: float) -> float:
        """How far past a limit the value is; 0 or less within them."""
        return max(
            value - self.above if self.above is not None else 0, self.below - value if self.below is not None else 0
        )

    def is_broken_by(self, value: float | None) -> bool:
        return value is not None and self.excess(value) > 0

    def psi_columns(self, features: Sequence[str], predictions: Sequence[str]) -> Sequence[str]:
        """`psi: score` stands for the prediction, whatever its columns are called."""
        if self.psi == "score" and self.psi not in features:
            return predictions
        return [self.psi] if self.psi else []

    def covers(self, conditions: Sequence[tuple[str, str | None]], name: str) -> bool:
        """Whether it holds for the segment that has these conditions and this name."""
        return (self.segment or "all") in (name, " & ".join(column for column, _ in conditions))

    @property
    def segment_columns(self) -> tuple[str, ...]:
        return tuple(part.partition("=")[0] for part in self.segment.split(" & ")) if self.segment else ()


class JudgingSettings(Section):
    """Top-level keys of the monitor file."""

    weight: Name | None = None
    cutoff: float | None = None  # in the units of the score, where `threshold` is a chance
    cost: Cost | None = None
    metric: Name | None = None
    metrics: Names = ()
    alerts: Annotated[tuple[Alert, ...], BeforeValidator(as_list)] = ()

    @property
    def leading_metric(self) -> str | None:
        """The one that the team watches. A team that gives its costs watches them, unless it names another."""
        return self.metric or ("cost" if self.cost else None)

    @property
    def named_metrics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, [self.metric, *self.metrics, *(each.metric for each in self.alerts)])))
