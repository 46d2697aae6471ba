import numpy as np
import pytest

from whydrift.reference.trees import Trees, WhatIf


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("classes", [1, 3])
def test_a_what_if_equals_predicting_every_row_again(seed, classes):
    rng = np.random.default_rng(seed)
    columns = [rng.normal(size=600), rng.integers(-2, 3, 600), rng.integers(9, size=600), np.zeros(600)]
    matrix = np.array(columns, [np.float64, np.float32][seed % 2]).T
    matrix[rng.random(matrix.shape) < 0.1 * (seed % 3)] = np.nan
    target = (np.nan_to_num(matrix, nan=2).sum(axis=1) + np.isin(matrix[:, 2], [1, 5])).round() % 3
    objective = {"objective": "multiclass", "num_class": classes} if classes > 1 else {}
    trees = Trees.fit(matrix, target, [2], 8, **objective)
    what_if = WhatIf(trees, matrix)
    for position in range(len(columns)):
        others = rng.permutation(matrix[:, position])
        others[:60] = rng.choice([np.nan, 0, -0.5, 0.5, 1e30, -1e30, 251], 60)
        changed = matrix.copy()
        changed[:, position] = others
        np.testing.assert_array_equal(what_if.holding(position, others), trees.predict(changed))
