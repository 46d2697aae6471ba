import pytest

from tests.operations.support import day
from tests.pipeline.life import Life, numbered_log, stored

LOG = numbered_log(15, rows=60)


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"target": "lable"}, "`target`: churn.parquet has no column `lable`; did you mean `label`?"),
        ({"prediction": "scroe"}, "`prediction`: the reference has no column `scroe`"),
        ({"prediction": "region"}, "`prediction`: no value of `region` in the reference can be read"),
        ({"target": "region"}, "for others, set `positive`"),
        ({"segments": [["region", "plan"]]}, "`segments`: churn.parquet has no column `plan`"),
        ({"context": ["isp"]}, "`context`: churn.parquet has no column `isp`"),
        ({"model_version": "release"}, "`model_version`: churn.parquet has no column `release`"),
        ({"id": "key"}, "`id`: churn.parquet has no column `key`"),
    ],
)
def test_a_column_that_is_named_wrongly_is_an_error_that_points_to_its_key(tmp_path, keys, error):
    life = Life(tmp_path, LOG, **{"features": ["x", "z"]} | keys)
    life.night(14, status=1)
    assert error in life.said
    assert stored("select * from verdicts") == []


def test_a_target_that_only_some_days_have_yet_is_no_mistake(tmp_path):
    life = Life(tmp_path, LOG, source="{day}.parquet", reference="holdout.parquet")
    LOG.drop(columns="label").to_parquet(tmp_path / "holdout.parquet")
    LOG[LOG.day == 2].to_parquet(tmp_path / f"{day(2)}.parquet")
    LOG[LOG.day == 14].drop(columns="label").to_parquet(tmp_path / f"{day(14)}.parquet")
    assert life.night(14)["action"] == "ok"
