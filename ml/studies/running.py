"""Training every row of a paper's tables on one split."""

import json
import timeit
from functools import partial
from typing import Any

import numpy as np

from ml.device import device_name
from ml.errors import InputError
from ml.networks.catalog import Plan
from ml.progress import Progress, Step, part_of, silent
from ml.studies.tables import Row, plan_of, selected
from ml.training.examples import Splits
from ml.training.learning import Learnt, Workshop, try_out
from ml.training.run import RunConfig
from ml.training.scores import OVERALL
from ml.training.splits import MIN_PER_CLASS, carved, with_validation
from ml.training.weather import scale_weather, weather_ranges

Results = dict[str, dict[str, Any]]


def run_study(
    config: RunConfig, only: list[str], splits: Splits, progress: Progress = silent
) -> dict[str, Any]:
    """`config.network` names the paper. Finished rows are kept in the work folder, to resume from."""
    rows, results = distinct_rows(config.network, only), Results()
    for done, (identity, row) in enumerate(rows.items()):
        part = part_of(progress, done / len(rows), (done + 1) / len(rows), row.title)
        results[identity] = run_row(config, row, splits, part)
        progress(Step((done + 1) / len(rows), row.title, log=f"{row.title}: {outcome(results[identity])}"))
    return tabulate(config, only, splits, results, device_name())


def distinct_rows(paper: str, only: list[str]) -> dict[str, Row]:
    """Those to train. They do not depend on each other, so any machine may take any."""
    return {_identity(row): row for table in selected(paper, only) for row in table.rows if row.network}


def run_row(config: RunConfig, row: Row, splits: Splits, progress: Progress) -> dict[str, Any]:
    plan = config.with_epochs(plan_of(row, config.network, config.chosen_preset))
    with config.workshop() as workshop:
        return workshop.remembered(_identity(row), partial(_measure, plan, row, splits, workshop, progress))


def unmeasured(reason: str) -> dict[str, Any]:
    return {"measured": None, "note": reason}


def outcome(result: dict[str, Any]) -> str:
    return result["note"] or f"accuracy {result['measured']['accuracy']:.3f}"


def tabulate(
    config: RunConfig, only: list[str], splits: Splits, results: Results, device: str
) -> dict[str, Any]:
    if results and not any(result["measured"] for result in results.values()):
        raise InputError(next(iter(results.values()))["note"])

    def shown(row: Row) -> dict[str, Any]:
        quoted = {"title": row.title, "published": row.published, **unmeasured(row.note)}
        return quoted | results.get(_identity(row), {})

    return {
        "preset": config.chosen_preset,
        "device": device,
        "weather": list(weather_ranges(splits.train)),
        "tables": [
            {"key": one.key, "title": one.title, "rows": list(map(shown, one.rows))}
            for one in selected(config.network, only)
        ],
    }


def _identity(row: Row) -> str:
    """The same configuration stands in several tables, and is trained once."""
    return json.dumps([row.network, row.options, row.training_share], sort_keys=True)


def _measure(plan: Plan, row: Row, splits: Splits, workshop: Workshop, progress: Progress) -> dict[str, Any]:
    """One row's missing weights, or its diverging, should not cost the other rows."""
    try:
        if row.training_share:
            everything = [
                one for one in (*splits.train, *splits.validation, *splits.test) if not one.is_leaked
            ]
            splits = with_validation(*carved(everything, 1 - row.training_share, MIN_PER_CLASS))
        learnt, metrics = try_out(plan, splits, workshop, progress)
    except InputError as error:
        return unmeasured(str(error))
    measured = {name: metrics[name] for name in (*OVERALL, "intervals", "test_images", "leaked")}
    measured |= {"parameters": learnt.card.parameters, "frame_seconds": _frame_seconds(learnt)}
    return {"measured": measured | {"input_pixels": plan.recipe.crop}, "note": ""}


def _frame_seconds(learnt: Learnt) -> float:
    """One decoded picture through the float32 network."""
    side = learnt.data.recipe.crop
    pixels = np.random.default_rng(0).integers(256, size=(1, side, side, 3), dtype=np.uint8)
    return min(timeit.repeat(lambda: learnt.trained.run(pixels, scale_weather([{}], {})), number=1, repeat=4))
