"""Says what a paid back end will cost, before anything is sent to it."""

import math
from datetime import timedelta

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.engine.progress import note
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.paid import PaidAnnotated, check_cap, dollars
from imgsum.transforms.common.step import ModelStep


def price(step: ModelStep, build: Build) -> None:
    """Says what a paid step will cost, and refuses one that would pass the cap."""
    things, requests, cache = step.things, step.requests, build.cache(step.role)
    meter = cache.backend.meter
    assert meter
    price_of = meter.price

    def lay_out(plan: Plan) -> None:
        wanted = Flow(build, plan).rows | beam.FlatMap(
            lambda row: ((request.key, (None, request)) for request in requests(row))
        )
        missing = PaidAnnotated(cache).missing(wanted)
        plan.count("Price", missing, lambda request: [("count", 1), ("price", price_of(request))])

    priced = Checkpoint.fresh(build.root, f"price-{things}")
    counts = run_job(build.runner, priced, f"Pricing {things}", lay_out).counts
    if count := counts["count"]:
        build.spent += counts["price"]
        calls = math.ceil(count / meter.at_once)
        about = f"about {calls:,} call{'s' * (calls != 1)}"
        time = timedelta(seconds=math.ceil(60 * count / meter.per_minute))
        note(
            f"Google {meter.service}: {count:,} {things} ({about}), "
            f"taking about {time}. Estimate at list prices: {dollars(counts['price'])}, "
            f"or {dollars(build.spent)} with this run's earlier steps."
        )
        check_cap(f"{count:,} {things}", build.spent, build.settings.google)
