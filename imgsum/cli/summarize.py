"""Name the photos in each folder."""

import argparse
import json
import sys

from imgsum.schemas.errors import harmless
from imgsum.summarizer.summary import LOW_CONFIDENCE, Summary

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="MODEL",
        help="a folder from `imgsum train`; without it, the vision model names the goods",
    )
    parser.add_argument(
        "--json", action="store_true", help="a JSON object a line, with a confidence and any note"
    )
    parser.add_argument(
        "folders", metavar="FOLDER", nargs="+", help="photos in JPEG, PNG, WebP, HEIC and the like"
    )


def run(args: argparse.Namespace) -> int:
    from imgsum.summarizer.photo_folders import NoPhotosError
    from imgsum.summarizer.summarizer import Summarizer

    summarizer = Summarizer(args.model)
    status, uncalibrated = 0, False
    for folder in args.folders:
        try:
            summary = summarizer.describe(folder)
        except NoPhotosError as error:  # the other folders still get their lines
            print(f"imgsum: {harmless(str(error))}", file=sys.stderr)
            status = 2
            continue
        uncalibrated |= summary.confidence is None
        if args.json:
            confidence = None if summary.confidence is None else round(summary.confidence, 3)
            about = {"version": JSON_VERSION, "folder": folder, "summary": summary.text}
            doubts = {"confidence": confidence, "note": summary.note}
            print(json.dumps({**about, "photos": summary.photos, **doubts}), flush=True)
        else:
            print(f"{harmless(folder)}\t{harmless(summary.text)}", flush=True)
            if summary.note:
                print(f"imgsum: {harmless(folder)}: {_doubt(summary)}", file=sys.stderr)
    if uncalibrated:
        print(
            "imgsum: for confidences, run the `imgsum train` that made this model once more",
            file=sys.stderr,
        )
    return status


def _doubt(summary: Summary) -> str | None:
    if summary.confidence is None or summary.confidence >= LOW_CONFIDENCE:
        return summary.note
    return f"low confidence ({summary.confidence:.2f}): {summary.note}"
