"""Log six weeks of loan applications, scored from 300 to 850, with the defaults of those that were approved.

From 1 February the bureau's scores are joined to the wrong applicants.
"""

from pathlib import Path

import numpy as np
import pandas as pd

APPLICATIONS_A_DAY, CUTOFF = 1_000, 560

random = np.random.default_rng(0)
log = pd.DataFrame({"applied_at": pd.date_range("2024-01-01", "2024-02-11").repeat(APPLICATIONS_A_DAY)})
log["age_band"] = random.choice(["under 30", "30 to 59", "60 and over"], len(log), p=[0.3, 0.5, 0.2])
log["utilisation"] = random.beta(2, 3, len(log))
log["years_of_credit"] = random.gamma(np.where(log["age_band"] == "under 30", 2, 4), 2)
log_odds = -3.3 + 7 * log["utilisation"] - 0.25 * log["years_of_credit"]
log["points"] = (600 - 40 / np.log(2) * (log_odds + 1)).round().clip(300, 850)  # 40 points double the odds of repaying

muddled = log["applied_at"] >= "2024-02-01"
log.loc[muddled, "points"] = random.permutation(log.loc[muddled, "points"])
defaulted = random.logistic(size=len(log)) < log_odds
log["defaulted"] = defaulted.astype("Int64").where(log["points"] >= CUTOFF)
log.to_parquet(Path(__file__).with_name("log.parquet"), index=False)
