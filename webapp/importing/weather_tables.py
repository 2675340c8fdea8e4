"""Workbooks that give each picture's weather by its name, as MGCD's do."""

import unicodedata
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import F

from webapp.core.database import update_each
from webapp.samples.models import Dataset, Sample

MATCHED = "It has its weather from a table."
UNMATCHED = "A table gives weather for it, but no single picture has that name."
IMPLAUSIBLE = "A table gives it an implausible value, which is left out."


def is_table(path: str) -> bool:
    return path.lower().endswith(".xlsx")


def import_table(content: bytes, path: str, dataset: Dataset, split: str) -> Counter[str]:
    """Names are looked up in the folder that is called like the table, or else in all beside it."""
    # Imported late, so that importing pictures alone does not wait for pandas.
    from webapp.importing.workbooks import read_table

    readings, dropped = read_table(content)
    table, found = PurePosixPath(path), defaultdict(list)
    beside = "".join(f"{part}/" for part in table.parent.parts)
    samples = dataset.samples.filter(split=split) if split else dataset.samples.all()
    own = samples.filter(path__startswith=f"{beside}{table.stem}/")
    for sample in own if own.exists() else samples.filter(path__startswith=beside):
        name = PurePosixPath(unicodedata.normalize("NFC", sample.path.lower()))
        found[name.name if name.name in readings else name.stem].append(sample)
    matched = [(found[name][0], values) for name, values in readings.items() if len(found[name]) == 1]
    changed = []
    for sample, row in matched:
        values = row if any(value is not None for value in row.values()) else None
        if sample.own_weather != values:
            sample.own_weather, sample.revision = values, sample.revision + 1
            changed.append(sample)
    with transaction.atomic():
        update_each(Sample, changed, ["own_weather", "revision"])
        Dataset.objects.filter(pk=dataset.pk).update(revision=F("revision") + 1)
    return +Counter({MATCHED: len(matched), UNMATCHED: len(readings) - len(matched), IMPLAUSIBLE: dropped})
