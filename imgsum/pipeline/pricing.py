"""Says what a paid back end will cost, before anything is sent to it."""

import math
from datetime import timedelta

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.engine.progress import note
from imgsum.schemas.work import PaidCall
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

    def tally(call: PaidCall) -> list[tuple[str, int]]:
        return [("calls", 1), ("count", len(call.requests)), ("price", price_of(call.requests))]

    def lay_out(plan: Plan) -> None:
        wanted = Flow(build, plan).rows | beam.FlatMap(
            lambda row: ((request.key, (None, request)) for request in requests(row))
        )
        plan.count("Price", PaidAnnotated(cache).calls(wanted), tally)

    priced = Checkpoint.fresh(build.root, f"price-{things}")
    counts = run_job(build.runner, priced, f"Pricing {things}", lay_out).counts
    if count := counts["count"]:
        build.spent[meter.section] += counts["price"]
        calls, spent = counts["calls"], build.spent[meter.section]
        about = f"about {calls:,} call{'s' * (calls != 1)}"
        minutes = (calls if meter.limits_calls else count) / meter.per_minute
        note(
            f"{meter.service}: {count:,} {things} ({about}), "
            f"taking at least {timedelta(seconds=math.ceil(60 * minutes))}. "
            f"Estimate at {meter.section}.prices: {dollars(counts['price'])}, "
            f"or {dollars(spent)} with this run's earlier steps."
        )
        check_cap(f"{count:,} {things}", spent, meter)
