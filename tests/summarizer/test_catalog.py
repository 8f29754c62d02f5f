import pytest

from imgsum.summarizer.dataset import Dataset
from imgsum.summarizer.evaluation import evaluate
from imgsum.summarizer.training import train


@pytest.mark.catalog
def test_the_small_preset_names_the_goods_of_sites_it_has_not_seen(catalog_build, tmp_path):
    model = train(catalog_build, tmp_path, preset="small", progress=False)
    known = set(Dataset(str(catalog_build)).groups("train").texts())
    rows = [row for row in evaluate(model, catalog_build).predictions if row["reference"] in known]
    assert len(rows) >= 5
    assert sum(row["model"] == row["reference"] for row in rows) >= 0.6 * len(rows)
