from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.site_set import SiteSet


@given(st.lists(st.lists(st.text())))
def test_a_union_holds_the_sites_of_every_set(lists):
    union = SiteSet.union(map(SiteSet.of, lists))
    assert all(union.may_hold(site) for sites in lists for site in sites)


def test_a_union_of_many_sets_holds_their_sites_and_no_others():
    shops = SiteSet.union(SiteSet.of([f"shop-{n}.example"]) for n in range(2500))
    assert all(shops.may_hold(f"shop-{n}.example") for n in range(2500))
    assert not any(shops.may_hold(f"blog-{n}.example") for n in range(1000))
    assert not SiteSet.union([]).may_hold("")
