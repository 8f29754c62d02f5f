"""Name the photos in each folder."""

import argparse
import json
import sys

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
            print(f"imgsum: {_printable(str(error))}", file=sys.stderr)
            status = 2
            continue
        if args.json:
            confidence = None if summary.confidence is None else round(summary.confidence, 3)
            uncalibrated |= confidence is None
            about = {"version": JSON_VERSION, "folder": folder, "summary": summary.text}
            doubts = {"confidence": confidence, "note": summary.note}
            print(json.dumps({**about, "photos": summary.photos, **doubts}), flush=True)
        else:
            print(f"{_printable(folder)}\t{_printable(summary.text)}", flush=True)
            if summary.note:
                print(f"imgsum: {_printable(folder)}: {summary.note}", file=sys.stderr)
    if uncalibrated:
        print(
            "imgsum: for confidences, run the `imgsum train` that made this model once more",
            file=sys.stderr,
        )
    return status


def _printable(text: str) -> str:
    """A tab or line end in a name must not break the line, nor web text steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
