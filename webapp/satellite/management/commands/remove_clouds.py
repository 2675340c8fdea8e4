from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.cloud_removal.methods import DEFAULT_METHOD, METHODS
from ml.errors import InputError
from webapp.core import commands


class Command(commands.ReportingCommand):
    help = "Fill a scene's cloud from other dates. Writes filled.tif, uncertainty.tif and status.tif."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("target", type=Path)
        parser.add_argument("--references", required=True, nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--mask", type=Path, metavar="FILE", help="SCL, Fmask, or non-zero for cloud.")
        parser.add_argument(
            "--reference-masks", nargs="+", type=Path, metavar="FILE", help="In the same order."
        )
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
        parser.add_argument("--seed", type=int, default=0)

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        paths, out = options["references"], options["out"]
        masks = options["reference_masks"] or [None] * len(paths)
        if len(masks) != len(paths):
            raise InputError(f"There are {len(paths)} references but {len(masks)} masks. Give one for each.")
        # Imported late, so that --help does not wait for torch.
        from ml.cloud_removal.outputs import FILE_NAMES
        from ml.cloud_removal.pipeline import remove_clouds
        from ml.cloud_removal.scenes import Scene

        target, references = Scene(options["target"], options["mask"]), list(map(Scene, paths, masks))
        with commands.progress_bar() as progress:
            summary = remove_clouds(target, references, out, options["method"], options["seed"], progress)
        return asdict(summary) | {"files": [str(out / name) for name in FILE_NAMES]}

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        counts = "Pixels: {clear_pixels:,} clear, {filled_pixels:,} filled, {unfillable_pixels:,} unfillable."
        yield counts.format(**result)
        yield from (f"Wrote {name}" for name in result["files"])
