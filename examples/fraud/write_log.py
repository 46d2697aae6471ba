"""Log payments up to 4 March, and the chargebacks that had arrived by then: half of them take over a week.

From 26 February a ring pays from Brazil through the app, and the model sees nothing odd in it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PAYMENTS_A_DAY, RING_FRAUD, LAST_DAY = 2_000, 0.3, pd.Timestamp("2024-03-04")

random = np.random.default_rng(0)
log = pd.DataFrame({"paid_at": pd.date_range("2024-01-01", LAST_DAY).repeat(PAYMENTS_A_DAY)})
log["payment_id"] = log.index
log["country"] = random.choice(["US", "GB", "DE", "BR"], len(log), p=[0.5, 0.2, 0.2, 0.1])
log["channel"] = random.choice(["web", "app", "phone"], len(log), p=[0.6, 0.3, 0.1])
log[["velocity", "account_age"]] = random.normal(size=(len(log), 2))
log["score"] = 1 / (1 + np.exp(5.8 - 1.3 * log["velocity"] + 0.7 * log["account_age"]))
log["decision"] = np.where(log["score"] > 0.15, "blocked", "accepted")

ring = (log["paid_at"] >= "2024-02-26") & (log["country"] == "BR") & (log["channel"] == "app")
fraud = log[(random.random(len(log)) < log["score"].mask(ring, RING_FRAUD)) & (log["decision"] == "accepted")]
delays = pd.to_timedelta(random.gamma(2, 4.5, len(fraud)).clip(max=30).astype(int), "D")
chargebacks = pd.DataFrame({"payment_id": fraud["payment_id"], "fraud": 1, "reported_at": fraud["paid_at"] + delays})

log.to_parquet(Path(__file__).with_name("log.parquet"), index=False)
chargebacks[chargebacks["reported_at"] <= LAST_DAY].to_parquet(Path(__file__).with_name("chargebacks.parquet"))
