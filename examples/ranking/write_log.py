"""Log five weeks of a shop's search, with ten results for each of 200 searches a day.

On 31 January the scores gain a constant, which changes no list. From 2 February a release serves each list backwards.
"""

from pathlib import Path

import numpy as np
import pandas as pd

SEARCHES_A_DAY, RESULTS = 200, 10

random = np.random.default_rng(0)
days = pd.date_range("2024-01-01", "2024-02-04")
searches = pd.DataFrame({"searched_at": days.repeat(SEARCHES_A_DAY)}).rename_axis("search_id").reset_index()
searches["device"] = random.choice(["phone", "desktop", "tablet"], len(searches), p=[0.5, 0.3, 0.2])
log = searches.loc[searches.index.repeat(RESULTS)].reset_index(drop=True)
log[["text_match", "popularity", "price"]] = random.normal(size=(len(log), 3))

appeal = 1.5 * log["text_match"] + log["popularity"] - 0.5 * log["price"]
log["score"] = appeal + 5 * (log["searched_at"] >= "2024-01-31")
log["position"] = log.groupby("search_id")["score"].rank(ascending=False).astype(int)
log["position"] = log["position"].where(log["searched_at"] < "2024-02-02", RESULTS + 1 - log["position"])
log["relevance"] = np.digitize(appeal + random.normal(size=len(log)), [1.5, 3])  # 1 for a click, 2 for a purchase
log.to_parquet(Path(__file__).with_name("log.parquet"), index=False)
