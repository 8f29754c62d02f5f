"""Builds the groups of a crawl in one Beam pipeline of your own, with a rule of your own added.

python examples/own_pipeline.py CRAWL FOLDER
"""

import sys

import apache_beam as beam

import imgsum
from imgsum import transforms as t


def build_groups(pipeline, inputs, root, settings):
    language, vision = t.language_backend(settings), t.vision_backend(settings)

    parts = pipeline | beam.Create(t.find_parts(inputs, settings.input))
    scanned = parts | t.ScanParts(root, settings)
    # This leaves out the pages that opted out, and those that have a newer capture.
    pages = scanned | t.ReadUnits(root, t.SHOP_PAGES)
    names = pages | beam.FlatMap(t.title_questions) | t.Annotate(root, language)
    proposed = (pages, names) | t.SummarizeTitles(settings) | t.ProposeSamples(settings)

    groups = proposed["kept"] | "MyRule" >> beam.Filter(
        lambda sample: sample.kind == "group" and "hats" not in sample.text
    )

    captures = scanned | t.ReadUnits(root, t.CAPTURES)
    aliases = scanned | t.ReadUnits(root, t.ALIASES)
    located = (groups, captures, aliases) | t.LocateImages()
    probes = (located, parts) | t.ProbeImages(root, settings) | t.ReadUnits(root, t.PROBES)
    chosen = ((groups, probes, located) | t.ChoosePhotos(settings))["kept"]

    seen = chosen | beam.FlatMap(t.photo_questions) | t.Annotate(root, vision)
    grounded = (
        ((chosen, seen) | t.KeepSafe(settings))["kept"]
        | t.WriteUnits(root, "work/safe", t.SAMPLES)
        | t.KeepGrounded(root, "work/grounded", settings, vision)
        | t.ReadUnits(root, t.SAMPLES)
    )
    distinct = (grounded | t.Deduplicate())["kept"]
    return (distinct | t.SplitBySite(settings))["kept"] | t.WriteShards(root, settings)


if __name__ == "__main__":
    # Beam's default runner would download Prism first.
    with beam.Pipeline("FnApiRunner") as pipeline:
        shards = build_groups(pipeline, [sys.argv[1]], sys.argv[2], imgsum.Settings())
        _ = shards | beam.Map(print)
