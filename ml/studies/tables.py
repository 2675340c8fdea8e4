"""The papers' tables: what each row trains here, and what the paper reports for it. Free of torch."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ml.errors import InputError
from ml.networks.catalog import NETWORKS, Plan, plan_for


@dataclass(frozen=True)
class Row:
    """Without a `network` it is only quoted, and `note` says why."""

    title: str
    published: dict[str, float]
    network: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    # Splits all the labelled pictures anew, with this share to learn from.
    training_share: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Paper:
    title: str
    task: str
    dataset: str
    tables: tuple[Table, ...]


def _sky(title: str, percent: float | None, network: str = "mmfn", **options: Any) -> Row:
    return Row(title, {"accuracy": round(percent / 100, 4)} if percent else {}, network, options)


def _with_and_without(
    title: str, plain: float, joined: float | None, network: str, **options: Any
) -> list[Row]:
    without, with_weather = ("none", "joined") if network == "mmfn" else (False, True)
    return [
        _sky(title, plain, network, **options, weather=without),
        _sky(f"{title} + MI", joined, network, **options, weather=with_weather),
    ]


def _sweep(key: str, title: str, option: str, results: dict[Any, float | None]) -> Table:
    default = next(value for value, percent in results.items() if percent == BEST_PERCENT)
    rows = [
        _sky(str(value), percent, **({} if value == default else {option: value}))
        for value, percent in results.items()
    ]
    return Table(key, title, tuple(rows))


def _methods() -> Iterator[Row]:
    yield from _with_and_without("BoVW", 66.15, 67.20, "words")
    yield from _with_and_without("PBoVW", 66.13, 67.15, "words", pyramid=True)
    lbp, clbp = [(45.38, 45.25), (49.0, 47.25), (50.2, 50.53)], [(65.1, 65.4), (68.2, 68.48), (69.18, 69.68)]
    for name, results in (("LBP", lbp), ("CLBP", clbp)):
        for radius, (plain, joined) in enumerate(results, 1):
            title = f"{name} ({8 * radius}, {radius})"
            yield from _with_and_without(
                title, plain, joined, "patterns", radius=radius, completed=name == "CLBP"
            )
    yield from _with_and_without("VGG-16", 77.95, None, "finetuned", weights="vgg16.tv_in1k", svm=True)
    cited = {"DCAFs": 82.67, "DCAFs + MI": 82.97, "CloudNet": 79.92, "CloudNet + MI": 80.37}
    for title, percent in (cited | {"DMF": 79.05, "JFCNN": 84.13, "DTFN": 86.48, "HMF": 87.90}).items():
        yield replace(_sky(title, percent, ""), note="The paper only cites it.")
    yield MMFN


BEST_PERCENT = 88.63
MMFN = _sky("MMFN", BEST_PERCENT)
VARIANTS = (
    *_with_and_without("Variant 1", 83.15, 84.48, "mmfn", streams=("global",)),
    *_with_and_without("Variant 2", 82.23, 83.70, "mmfn", streams=("local",)),
    *_with_and_without("Variant 3", 86.25, 87.10, "mmfn"),
    _sky("Variant 4", 85.90, streams=("global",)),
    _sky("Variant 5", 83.70, streams=("local",)),
    _sky("Variant 6", 87.38, single_fusion=True),
    _sky("Variant 7", 87.60, random_responses=True),
    MMFN,
)
LAMBDAS = [(0.2, 0.8), (0.3, 0.7), (0.4, 0.6), (0.5, 0.5), (0.6, 0.4), (0.7, 0.3), (0.8, 0.2)]
GLOBAL_LAMBDAS = dict(zip(LAMBDAS, (75.02, 88.63, 88.33, 88.53, 88.30, 88.10, 87.85), strict=True))
LOCAL_LAMBDAS = dict(zip(LAMBDAS, (87.90, 88.63, 87.75, 87.85, 87.90, 87.85, 87.80), strict=True))
LOSS_WEIGHTS = {(0.6, 0.4): 87.15, (0.7, 0.3): 87.30, (0.8, 0.2): 87.85, (1, 1): 88.63}
LOSS_WEIGHTS |= {(1, 1.5): 87.93, (1, 2): 87.80, (1.5, 1): 87.38, (2, 1): 87.00}
SHARES = tuple(Row(f"{part}/{100 - part}", {}, "mmfn", training_share=part / 100) for part in (60, 70, 80))

# Weights; seconds a frame; and precision, F1, recall and parameters, without attention and with it.
RIVALS = {
    "VGG16": ("vgg16.tv_in1k", 0.39, (0.830, 0.864, 0.858, 14_715_714), (0.812, 0.855, 0.847, 14_781_924)),
    "VGG19": ("vgg19.tv_in1k", 0.52, (0.834, 0.829, 0.830, 20_025_410), (0.821, 0.847, 0.842, 20_091_620)),
    "NASNetMobile": ("", 0.27, (0.778, 0.833, 0.820, 4_271_830), (0.801, 0.861, 0.861, 4_551_802)),
    "Xception": (
        "legacy_xception.tf_in1k",
        0.54,
        (0.771, 0.852, 0.834, 20_865_578),
        (0.774, 0.844, 0.828, 21_916_458),
    ),
    "ResNet50": (
        "resnet50.tv_in1k",
        0.65,
        (0.736, 0.633, 0.677, 23_591_810),
        (0.704, 0.642, 0.670, 24_642_690),
    ),
    "MobileNet V1": (
        "mobilenetv1_100.ra4_e3600_r224_in1k",
        0.25,
        (0.693, 0.814, 0.774, 3_230_914),
        (0.799, 0.854, 0.852, 3_494_210),
    ),
    "MobileNet V2": (
        "mobilenetv2_100.ra_in1k",
        0.21,
        (0.788, 0.854, 0.840, 2_260_546),
        (0.732, 0.822, 0.796, 2_671_586),
    ),
    "InceptionV3": (
        "inception_v3.tv_in1k",
        0.62,
        (0.800, 0.850, 0.840, 21_806_882),
        (0.786, 0.835, 0.824, 22_857_762),
    ),
    "DenseNet121": (
        "densenet121.tv_in1k",
        0.44,
        (0.802, 0.867, 0.855, 7_039_554),
        (0.790, 0.858, 0.845, 7_039_554),
    ),
}
STORM_FIGURES = ("weighted_precision", "weighted_f1", "weighted_recall", "parameters", "frame_seconds")
MACNN = Row("MA-CNN", dict(zip(STORM_FIGURES, (0.857, 0.868, 0.866, 28_171_314, 0.78), strict=True)), "macnn")


def _rivals(attention: bool) -> Iterator[Row]:
    for title, (weights, seconds, plain, attentive) in RIVALS.items():
        published = dict(zip(STORM_FIGURES, attentive if attention else (*plain, seconds), strict=False))
        row = Row(f"{title}-A" if attention else title, published, note="timm has no counterpart.")
        options = {"weights": weights, "attention": attention}
        yield replace(row, network="finetuned", options=options, note="") if weights else row
    if not attention:
        yield Row("MA-CNN without attention", {}, "macnn", {"attention": False})
    yield MACNN


PAPERS = {
    "mmfn": Paper(
        "MMFN",
        "sky",
        "MGCD",
        (
            Table("variants", "Table 1: MMFN and its variants", VARIANTS),
            Table("methods", "Table 2: other methods", tuple(_methods())),
            _sweep(
                "n",
                "Figure 8: n, the side of the attentive maps",
                "n",
                {3: None, 5: None, 7: 88.63, 9: None, 11: None},
            ),
            _sweep("global", "Table 3: λ1 and λ2", "global_weights", dict(GLOBAL_LAMBDAS)),
            _sweep("local", "Table 4: λ3 and λ4", "local_weights", dict(LOCAL_LAMBDAS)),
            _sweep("losses", "Table 5: alpha and beta", "loss_weights", dict(LOSS_WEIGHTS)),
            Table("shares", "Figure 9: the shares for training and testing", SHARES),
        ),
    ),
    "macnn": Paper(
        "MA-CNN",
        "sandstorm",
        "SDSI",
        (
            Table("plain", "Table 2: networks without attention", tuple(_rivals(attention=False))),
            Table("attention", "Table 3: networks with attention", tuple(_rivals(attention=True))),
        ),
    ),
}


def selected(paper: str, only: list[str]) -> list[Table]:
    """`only` holds keys of tables and titles of rows. Empty, it means everything."""
    tables, wanted = PAPERS[paper].tables, {name.casefold() for name in only}
    known = {name.casefold() for table in tables for name in (table.key, *(row.title for row in table.rows))}
    if unknown := next((name for name in only if name.casefold() not in known), None):
        keys = ", ".join(table.key for table in tables)
        raise InputError(
            f"The {PAPERS[paper].title} paper has no table or row {unknown!r}. Its tables are: {keys}."
        )
    parts = [
        replace(
            table,
            rows=tuple(row for row in table.rows if not only or {table.key, row.title.casefold()} & wanted),
        )
        for table in tables
    ]
    return [table for table in parts if table.rows]


def plan_of(row: Row, paper: str, preset: str) -> Plan:
    """A pretrained rival follows the paper's own recipe. Under `quick` only its last layers learn."""
    plan = plan_for(row.network, preset, row.title, **row.options)
    if row.network != "finetuned":
        return plan
    frozen = replace(NETWORKS["probe"].presets[preset], epochs=10, learning_rate=0.003, refit=False)
    recipe = NETWORKS[paper].presets[preset] if preset == "paper" else frozen
    return replace(plan, recipe=replace(recipe, options=row.options))
