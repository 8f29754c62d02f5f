"""A group step that keeps listings with prices, and adds their median as a column.

python examples/priced_groups.py CRAWL DIR
"""

import statistics
import sys

import imgsum


class MedianPrice(imgsum.GroupStep):
    """Keeps the groups that have prices."""

    reasons = {"no_prices": "no product of the group has a price"}
    columns = {"median_price": (float, "In the group's currency")}

    def process(self, group):
        prices = [price for price in group.product_prices if price is not None]
        return {"median_price": statistics.median(prices)} if prices else self.drop("no_prices")


if __name__ == "__main__":
    print(imgsum.build(sys.argv[1], sys.argv[2], steps=[MedianPrice()]).counts["group"])
