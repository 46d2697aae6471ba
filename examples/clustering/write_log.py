"""Log five weeks of a k-means model that sorts scikit-learn's handwritten digits into ten trays.

Each day is a random draw of the images. From 1 February no zero arrives, so one tray stays empty.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

ROWS_A_DAY, CHECKED_SHARE, CHANGE = 600, 0.1, pd.Timestamp("2024-02-01")

random = np.random.default_rng(0)
pixels, digit = load_digits(return_X_y=True, as_frame=True)
images = pixels.assign(tray=KMeans(10, n_init=10, random_state=0).fit_predict(pixels), digit=digit.astype("Int64"))

days = []
for day in pd.date_range("2024-01-01", "2024-02-04"):
    arriving = images if day < CHANGE else images[images["digit"] != 0]
    rows = arriving.sample(ROWS_A_DAY, replace=True, random_state=random)
    days.append(rows.assign(sorted_at=day, digit=rows["digit"].where(random.random(ROWS_A_DAY) < CHECKED_SHARE)))
pd.concat(days).to_parquet(Path(__file__).with_name("log.parquet"), index=False)
