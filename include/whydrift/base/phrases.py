"""Figures as a sentence quotes them."""

from collections.abc import Sequence

LOOK_OUTSIDE = (
    "and no feature or context column says where. Look outside the logged columns: at how the labels are made, at the "
    "serving system and at outside events. List candidate columns under `context`."
)
_LONGEST_VALUE = 40


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 0.9995 else f"{share:.0%}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def quoted(value: str) -> str:
    return f"'{value}'" if len(value) <= _LONGEST_VALUE else f"'{value[:_LONGEST_VALUE]}…'"


def listed(parts: Sequence[str], word: str = "and", most: int = 5) -> str:
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1} more"]
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)
