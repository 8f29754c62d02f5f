"""Train a summarizer on a build."""

import argparse
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DIR", help="a build in Parquet")
    parser.add_argument(
        "--out", metavar="MODEL", required=True, help="the model's folder; a rerun resumes there"
    )
    parser.add_argument(
        "--preset",
        choices=["small", "paper"],
        default="small",
        help="small (the default) takes minutes on a CPU; paper needs a GPU and a large build",
    )
    parser.add_argument("--config", metavar="FILE.toml", help="settings that change the preset")
    parser.add_argument("--seed", metavar="N", type=int, help="decides all chance (default: 0)")
    parser.add_argument(
        "--steps", metavar="N", type=int, help="the most steps of pretraining, and of training"
    )


def run(args: argparse.Namespace) -> int:
    from pydantic import RootModel

    from imgsum.storage.settings_file import overridden, read_settings
    from imgsum.summarizer.training import changed_preset, train

    # Read unchecked: its keys are valid or not only together with the preset's.
    changes = read_settings(args.config, RootModel[dict[str, Any]]).root if args.config else {}
    flags = {
        "training.seed": args.seed,
        "training.steps": args.steps,
        "training.pretrain_steps": args.steps,
    }
    settings = overridden(changed_preset(args.preset, changes, source=args.config), flags)
    train(args.data, args.out, settings=settings.model_dump())
    print(args.out)
    return 0
