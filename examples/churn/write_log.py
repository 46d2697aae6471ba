"""Log two months of a churn model, for the guide.

From 20 to 23 February the income arrives in cents, and the model takes everyone to be rich.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

CUSTOMERS_A_DAY = 1_000


def chance_of_churn(rows: pd.DataFrame) -> pd.Series:
    return expit(-1.5 * np.log(rows["income"] / 50_000) - 0.1 * rows["hours"] + (rows["plan"] == "basic"))


random = np.random.default_rng(0)
log = pd.DataFrame({"scored_at": pd.date_range("2024-01-01", "2024-02-29").repeat(CUSTOMERS_A_DAY)})
log["prediction_id"] = log.index
log["income"] = random.lognormal(np.log(50_000), 0.5, len(log)).round()
log["hours"] = random.gamma(4, 4, len(log)).round(1)
log["plan"] = random.choice(["basic", "plus", "pro"], len(log), p=[0.5, 0.3, 0.2])
log["churned"] = (random.random(len(log)) < chance_of_churn(log)).astype(int)

log.loc[log["scored_at"].between("2024-02-20", "2024-02-23"), "income"] *= 100
log["score"] = chance_of_churn(log)
log.to_parquet(Path(__file__).with_name("log.parquet"), index=False)
