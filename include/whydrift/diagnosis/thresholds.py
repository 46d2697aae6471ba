"""The error rate, the least effects and the spans of days from which the diagnosis and the verdict set their bars."""

from dataclasses import dataclass

from scipy.special import ndtri

from whydrift.monitor import Monitor


@dataclass(frozen=True)
class Thresholds:
    # The error rate. A family of statistics shares it, over all the windows that are scanned.
    chance: float = 0.01  # that an ordinary day is looked into; to page, a finding must then be confirmed
    clear: float = 3.5  # the z-score that confirms a cause which was looked for
    certain: float = 5.0  # the z-score that needs no other day's support, and the most that one day adds to a sum
    support: float = 9.0  # the sum that makes a change of concept more than a spell of weather

    # The least effect, however many rows make a smaller one certain.
    least_rise: float = 0.05  # of the usual loss
    grave_rise: float = 0.25  # from which a sudden change pages even where retraining would not mend it
    least_shift: float = 0.2  # of an input, in standard deviations; the same as a PSI of about 0.04
    least_impact: float = 0.15  # of an input on the scores, in their standard deviations
    least_share: float = 0.1  # of the rows that bear a defect, or of a model's importance that one input holds
    least_part: float = 0.2  # of a rise in the loss, that an explanation must account for
    least_fidelity: float = 0.75  # of their usual correlation with the surrogate, that sound scores keep
    fewest_rows: int = 20  # that can bear a mark of broken data, or show harm, by more than chance
    score_ratio: float = 1.5  # by which scores may be spread or shrunk by an honest retraining

    # Days.
    windows: tuple[int, ...] = (1, 2, 3, 5, 8, 14)  # over which evidence is added up
    baseline_days: int = 28  # four of each weekday
    baseline_rows: int = 1_500  # thin logs reach back up to twice as far for these, which a small model needs
    lasting_days: int = 3  # that tell a change from one bad day, and a recovery from one good day
    shift_days: int = 7  # that tell a new population from a weekend or a campaign
    settling_days: int = 5  # for which a problem's cause may still be revised; it is then part of the baseline

    @classmethod
    def of(cls, monitor: Monitor) -> "Thresholds":
        usual, factor = cls(), monitor.caution
        return cls(
            chance=usual.chance / factor**3,
            clear=usual.clear * factor**0.25,
            certain=usual.certain * factor**0.25,
            support=usual.support * factor**0.25,
            least_rise=usual.least_rise * factor,
            least_shift=usual.least_shift * factor,
            least_impact=usual.least_impact * factor,
        )

    def bar(self, statistics: int) -> float:
        """The z-score that any of so many statistics passes by chance no more often than `chance` (Bonferroni)."""
        return float(-ndtri(self.chance / max(statistics, 1)))
