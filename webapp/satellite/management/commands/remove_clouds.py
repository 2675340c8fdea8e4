from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ml.cloud_removal.calibration import SENTINEL_SCALE, Calibration
from ml.cloud_removal.methods import DEFAULT_METHOD, METHODS
from ml.cloud_removal.scenes import Scene
from ml.cloud_removal.terms import FILE_NAMES
from ml.errors import InputError
from webapp.core import commands


class Command(commands.ReportingCommand):
    help = "Fill a scene's cloud from other dates. Writes filled.tif, uncertainty.tif and status.tif."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("target", type=Path, help="A GeoTIFF, or a SAFE or per-band folder or zip.")
        parser.add_argument("--references", required=True, nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--mask", type=Path, metavar="FILE", help="SCL, Fmask, or non-zero for cloud.")
        parser.add_argument(
            "--reference-masks", nargs="+", type=Path, metavar="FILE", help="In the same order."
        )
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
        parser.add_argument(
            "--bands", nargs="+", default=[], metavar="BAND", help="Of folders and zips, such as B04 B08."
        )
        parser.add_argument(
            "--offset", type=float, help="Overrule the target's own. With --scale alone it is 0."
        )
        parser.add_argument(
            "--scale",
            type=float,
            help="Reflectance is (stored + offset) × scale. With --offset alone: 0.0001.",
        )
        parser.add_argument("--seed", type=int, default=0)

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        paths, out, bands = options["references"], options["out"], options["bands"]
        masks = options["reference_masks"] or [None] * len(paths)
        if len(masks) != len(paths):
            raise InputError(f"There are {len(paths)} references but {len(masks)} masks. Give one for each.")
        given = {name: options[name] for name in ("scale", "offset") if options[name] is not None}
        calibration = replace(Calibration(SENTINEL_SCALE, 0), **given) if given else None
        target = Scene(options["target"], options["mask"], bands, calibration)
        references = [Scene(path, mask, bands) for path, mask in zip(paths, masks, strict=True)]
        # Imported late, so that --help does not wait for torch.
        from ml.cloud_removal.pipeline import remove_clouds

        with commands.progress_bar() as progress:
            summary = remove_clouds(target, references, out, options["method"], options["seed"], progress)
        return asdict(summary) | {"files": [str(out / name) for name in FILE_NAMES]}

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        counts = "Pixels: {clear_pixels:,} clear, {filled_pixels:,} filled, {unfillable_pixels:,} unfillable."
        yield counts.format(**result)
        yield "Reflectance: offset {offset:g}, scale {scale:g} ({source}).".format(**result["calibration"])
        if result["check"]:
            scores = "RMSE {rmse:.4f}, SSIM {ssim:.3f}, and 95% intervals cover {coverage95:.1%}"
            yield f"On simulated cloud: {scores.format(**result['check'])}."
        yield from (f"Wrote {name}" for name in result["files"])
