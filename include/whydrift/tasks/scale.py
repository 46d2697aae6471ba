"""What a binary model's score means: the chance of a positive that the reference shows for it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from whydrift.tasks.ranks import Ranks

FEWEST_OF_A_CLASS = 5
MOST_CODES = 3  # distinct values outside 0 to 1, such as -1 for a failure, that still leave a probability one
REVERSED_Z = 4  # standard errors by which the AUC must be under a half for higher to mean safer
PLAINNESS = 7.0  # in log likelihood: what a less plain reading must gain, as one in 1,000 does by chance


@dataclass(frozen=True)
class Scale:
    """The log odds are a line in the score, or in its logit where it is a share of `top`, as a percentage is."""

    slope: float = 1.0  # negative where higher means safer; NaN where the reference has too few labels to tell
    intercept: float = 0.0
    top: float = 1.0  # 0 for points and log odds
    margin: float = 0.0  # added at both ends of a share, whose logit would be infinite there

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, units: np.ndarray) -> "Scale":
        """Rows that share one of `units` are copies."""
        scored = np.isfinite(scores)
        outside = scores[scored & ((scores < 0) | (scores > 1))]
        is_probability = len(np.unique(outside)) <= MOST_CODES and 2 * len(outside) <= scored.sum()
        known = np.isfinite(labels) & ((scores >= 0) & (scores <= 1) if is_probability else scored)
        x, positive, units = scores[known], labels[known] == 1, units[known]
        fewest = min(len(np.unique(units[rows])) for rows in (positive, ~positive))
        if fewest < FEWEST_OF_A_CLASS or not np.ptp(x):
            return cls() if is_probability else cls(np.nan, top=0)
        if is_probability:
            area, _ = Ranks.of(x, positive, len(x) + 1).auc()
            # With no signal, the area's variance is at most 1 / (6 × the smaller class).
            return cls(-1.0 if area < 0.5 - REVERSED_Z / np.sqrt(6 * fewest) else 1.0)
        plain = [cls(top=0)]
        if tops := [top for top in (100, 1000) if scores[scored].min() >= 0 and scores[scored].max() <= top]:
            plain.append(cls(top=tops[0], margin=min(float(x[x > 0].min()), 1) / 2))
        rivals = [(replace(each, slope=slope), PLAINNESS) for each in plain for slope in (1.0, -1.0)]
        rivals += [(each._fitted(x, positive), -PLAINNESS if each.top else 0.0) for each in plain]
        return max(rivals, key=lambda rival: rival[0]._likelihood(x, positive) + rival[1])[0]

    def _fitted(self, scores: np.ndarray, positive: np.ndarray) -> "Scale":
        from sklearn.linear_model import LogisticRegression

        x = self._log_odds(scores)
        line = LogisticRegression(solver="newton-cholesky").fit(((x - x.mean()) / x.std())[:, None], positive)
        slope = float(line.coef_[0, 0] / x.std())
        return replace(self, slope=slope, intercept=float(line.intercept_[0] - slope * x.mean()))

    def _likelihood(self, scores: np.ndarray, positive: np.ndarray) -> float:
        return float(-np.logaddexp(0, np.where(positive, -1, 1) * self._log_odds(scores)).sum())

    def _log_odds(self, scores: np.ndarray) -> np.ndarray:
        if self.top:
            scores = logit(((scores + self.margin) / (self.top + 2 * self.margin)).clip(1e-12, 1 - 1e-12))
        return self.intercept + self.slope * scores

    @property
    def is_probability(self) -> bool:
        return self.top == 1

    @property
    def is_known(self) -> bool:
        return bool(np.isfinite(self.slope))

    def chances(self, scores: np.ndarray) -> np.ndarray:
        if self.is_probability:
            if (outside := (scores < 0) | (scores > 1)).any():
                scores = np.where(outside, np.nan, scores)
            return scores if self.slope > 0 else 1 - scores
        return expit(self._log_odds(np.where(np.isfinite(scores), scores, np.nan)))

    def chance_at(self, cutoff: float) -> float:
        """The least chance of a row that is flagged. A score of exactly `cutoff` goes with the higher ones."""
        chance = float(self.chances(np.array([cutoff]))[0])
        return chance if self.slope > 0 else float(np.nextafter(chance, 2))

    @property
    def words(self) -> str:
        if not self.is_known:
            return "something other than a probability, and the reference has too few labels to show what it means"
        kind = "a probability" if self.is_probability else f"a score out of {self.top:.0f}" if self.top else "points"
        kind = "log odds" if not self.top and abs(self.slope) == 1 else kind
        return f"{kind}, where higher means that a positive is {'more' if self.slope > 0 else 'less'} likely"
