"""Log five weeks of the inputs of a PCA of scikit-learn's breast cancer measurements.

Each day is a random draw of the biopsies. At first all are benign; from 1 February malignant ones arrive too.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

ROWS_A_DAY, BENIGN, CHANGE = 400, 1, pd.Timestamp("2024-02-01")

random = np.random.default_rng(0)
biopsies, diagnosis = load_breast_cancer(return_X_y=True, as_frame=True)

days = []
for day in pd.date_range("2024-01-01", "2024-02-04"):
    arriving = biopsies[diagnosis == BENIGN] if day < CHANGE else biopsies
    days.append(arriving.sample(ROWS_A_DAY, replace=True, random_state=random).assign(measured_at=day))
pd.concat(days).to_parquet(Path(__file__).with_name("log.parquet"), index=False)
