"""Log six weeks of payments: every fraud, and a sample of the good ones.

On 29 January the sample thins from one in 5 to one in 20, which harms nothing. From 5 February fraudsters go for
larger amounts, which the model does not read: it ranks as well as ever, and the losses treble.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PAYMENTS_A_DAY = 8_000

random = np.random.default_rng(0)
log = pd.DataFrame({"paid_at": pd.date_range("2024-01-01", "2024-02-11").repeat(PAYMENTS_A_DAY)})
log[["velocity", "account_age"]] = random.normal(size=(len(log), 2))
log["score"] = 1 / (1 + np.exp(5.5 - 1.5 * log["velocity"] + 0.7 * log["account_age"]))
log["fraud"] = random.random(len(log)) < log["score"]
log["amount"] = random.lognormal(4, 0.8, len(log)) * np.where(log["fraud"] & (log["paid_at"] >= "2024-02-05"), 3, 1)

log["sampling_weight"] = np.where(log["fraud"], 1, np.where(log["paid_at"] < "2024-01-29", 5, 20))
kept = log[random.random(len(log)) < 1 / log["sampling_weight"]]
kept.to_parquet(Path(__file__).with_name("log.parquet"), index=False)
