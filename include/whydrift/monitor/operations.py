"""Settings for running a monitor in production."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, field_validator

from whydrift.base.time_limits import within
from whydrift.monitor.section import Section, as_list

T = TypeVar("T")


class Schedule(Section):
    """When the DAG runs, and how patient a night is."""

    nightly: bool = True  # when false, the DAG runs only when something triggers it
    hour: int = Field(4, ge=0, le=23)  # in the monitor's time zone; clocks change before 04:00
    wait_hours: float = Field(6, ge=0, le=72)  # after that hour, for the day's first rows
    check_minutes: float = Field(10, gt=0)
    timeout_minutes: float = Field(120, gt=0, le=10_080)  # for a task, or for a monitor in `whydrift run`
    retries: int = Field(2, ge=0)
    retry_minutes: float = Field(5, ge=0)

    def in_time(self, work: Callable[[], T]) -> T:
        problem = (
            f"It was stopped after {self.timeout_minutes:g} minutes. Check that the source and the warehouse answer, "
            "or raise `schedule.timeout_minutes`."
        )
        return within(60 * self.timeout_minutes, work, problem)


class Retraining(Section):
    enabled: bool = True
    min_gain: float = Field(0.05, ge=0, le=1)  # the share of the loss that retraining must remove
    cool_down_days: int = Field(7, ge=0)
    window_days: int = Field(90, ge=1, le=36_500)


class OperationSettings(Section):
    """Top-level keys of the monitor file that shape no reference."""

    owner: str = Field("whydrift", min_length=1, max_length=100)
    tags: tuple[Annotated[str, Field(min_length=1, max_length=100)], ...] = ()
    sensitivity: Literal["low", "normal", "high"] = "normal"
    schedule: Schedule = Schedule()
    retraining: Retraining = Retraining()
    notify: tuple[str, ...] = Field((), repr=False)  # Apprise URLs, each of which may hold ${VARIABLES}

    @field_validator("notify", "tags", mode="before")
    @classmethod
    def _accept_one(cls, value: Any) -> Any:
        return as_list(value)

    @property
    def caution(self) -> float:
        """The factor by which `sensitivity` raises the least effect that pages."""
        return {"low": 2.0, "normal": 1.0, "high": 0.5}[self.sensitivity]
