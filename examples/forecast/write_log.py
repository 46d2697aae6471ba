"""Log eight weeks of a demand forecast for 150 shops, made one, two and three days ahead, with three quantiles.

Demand doubles through February, and the errors grow in step. From 22 February promotions stop working.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

random = np.random.default_rng(0)
days, sizes = pd.date_range("2024-01-01", "2024-02-25"), random.lognormal(4, 0.7, 150)
sales = pd.MultiIndex.from_product([days, range(len(sizes))], names=["date", "series_id"]).to_frame(index=False)
season = 2 ** ((sales["date"] - pd.Timestamp("2024-01-28")).dt.days.clip(0) / 28)
sales["last_week"] = sizes[sales["series_id"]] * season * random.lognormal(0, 0.1, len(sales))
sales["promotion"] = random.choice(["yes", "no"], len(sales), p=[0.25, 0.75])
lift = np.where(sales["promotion"] == "yes", 1.6, 1)
sales["usual"] = sales["last_week"] * lift * (surprise := random.lognormal(0, 0.15, len(sales)))
sales["actual"] = sales["usual"].where(sales["date"] < "2024-02-22", sales["last_week"] * surprise).round()

log = sales.assign(median=sales["last_week"] * lift).merge(pd.DataFrame({"horizon": [1, 2, 3]}), how="cross")
doubt = 0.04 * log["horizon"]
log["median"] *= random.lognormal(0, doubt)
for level in (10, 50, 90):
    log[f"p{level}"] = log["median"] * np.exp(norm.ppf(level / 100) * np.hypot(0.15, doubt))
log.drop(columns=["usual", "median"]).to_parquet(Path(__file__).with_name("log.parquet"), index=False)
