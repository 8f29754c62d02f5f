import numpy as np
import pytest

from imgsum.sources.extrapolation import Cluster, Total, extrapolated


def test_a_site_counts_by_its_size():
    clusters = [Cluster(90, 1, 1, 1), *[Cluster(1, 1, 0)] * 10]
    assert extrapolated(clusters, Total(100))[1].likely == pytest.approx(90)


def test_the_whole_has_no_range_and_nothing_seen_has_one():
    whole = extrapolated([Cluster(1, 1, 5), Cluster(1, 1, 9)], Total(2))[1]
    assert (whole.low, whole.likely, whole.high) == (14, 14, 14)
    unseen = extrapolated([Cluster(10, 10, 0)], Total(1010))[1]
    assert (unseen.low, unseen.likely, unseen.high) == (0, 0, 300)


def covered(draw):
    """How often the range holds the truth, and its usual ratio of high to low."""
    tries = [draw(np.random.default_rng(seed)) for seed in range(200)]
    hits = [found.low <= truth <= found.high for truth, found in tries]
    return np.mean(hits), np.median([found.high / max(1, found.low) for _, found in tries])


@pytest.mark.parametrize("count", [1, 3, 10])
def test_the_range_for_files_mostly_holds(count):
    def draw(rng):
        files = rng.poisson(rng.gamma(8, 12, 500))
        return files.sum(), extrapolated(
            [Cluster(1, 1, n, n * n) for n in files[:count]], Total(500)
        )[1]

    hits, width = covered(draw)
    assert hits >= 0.88 and width < (9 if count == 1 else 3)


def test_the_range_for_sites_of_very_unequal_size_mostly_holds():
    def draw(rng):
        sizes = np.ceil(rng.lognormal(2, 1.5, 1000)).astype(int)
        chances = np.where(sizes > 5, rng.beta(4, 2, 1000), rng.beta(1, 2, 1000))
        first = (rng.random(1000) < chances)[:200].astype(int)
        clusters = [Cluster(size, 1, hit, hit) for size, hit in zip(sizes, first, strict=False)]
        return (sizes * chances).sum(), extrapolated(clusters, Total(sizes.sum()))[1]

    hits, width = covered(draw)
    assert hits >= 0.88 and width < 2.2
