"""Grow a scored dataset to a given size with synthetic rows, far faster than importing and scoring would.

SKYSIFT_DATA_DIR=FOLDER python -m benchmarks.fill COUNT
"""

import os
import sys
from collections import Counter
from copy import copy
from datetime import timedelta

import django


def main(count: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    django.setup()
    from django.db import transaction

    from webapp.core.database import refresh_statistics
    from webapp.samples import tallies
    from webapp.samples.models import Sample
    from webapp.training.models import Prediction

    # The copies have no files, so nothing may open their pictures.
    originals = list(Prediction.objects.filter(is_test=False).select_related("sample").order_by("id")[:100])
    start = Sample.objects.count()
    samples, predictions = [], []
    for number in range(start, count):
        prediction = copy(originals[number % len(originals)])
        sample = copy(prediction.sample)
        sample.pk = prediction.pk = None
        sample.sha256, sample.label = f"{number:064x}", sample.label * (number % 2)
        sample.status = "labelled" if sample.label else "open"
        sample.captured_at -= timedelta(minutes=number)
        prediction.sample = sample
        samples.append(sample)
        predictions.append(prediction)
    with transaction.atomic():
        Sample.objects.bulk_create(samples)
        Prediction.objects.bulk_create(predictions)
        tallies.add(Counter((sample.dataset_id, sample.status, sample.label) for sample in samples))
    refresh_statistics()


if __name__ == "__main__":
    main(int(sys.argv[1]))
