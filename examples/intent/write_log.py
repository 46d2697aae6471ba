"""Log five weeks of a model that routes support tickets, and records only the queue that it chose and its confidence.

From 31 January the tickets that come by chat are mostly about billing, whatever they look like.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

QUEUES = np.array(["billing", "delivery", "returns"])

random = np.random.default_rng(0)
log = pd.DataFrame({"opened_at": pd.date_range("2024-01-01", "2024-02-04").repeat(800)})
log[["money_words", "days_since_order"]] = random.normal(size=(len(log), 2))
log["channel"] = random.choice(["mail", "form", "chat"], len(log), p=[0.5, 0.3, 0.2])
margins = 3 * np.column_stack([log["money_words"], -log["days_since_order"], log["days_since_order"]])

log["predicted_queue"], log["confidence"] = QUEUES[margins.argmax(axis=1)], softmax(margins, axis=1).max(axis=1)
margins[(log["opened_at"] >= "2024-01-31") & (log["channel"] == "chat"), 0] += 6
log["queue"] = QUEUES[(margins + random.gumbel(size=margins.shape)).argmax(axis=1)]
log.to_parquet(Path(__file__).with_name("log.parquet"), index=False)
