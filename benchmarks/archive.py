"""Grow the dataset "archive" into a large synthetic one, far faster than importing and embedding would.

SKYSIFT_DATA_DIR=FOLDER python -m benchmarks.archive COUNT

As in the peer's project, its pictures repeat, one a minute from 20 stations, and the first fifth have labels.
It needs embedded pictures to copy, and one trained model.
"""

import hashlib
import math
import os
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

import django
import numpy as np

START = datetime(2026, 6, 2, tzinfo=UTC)
STATIONS, PEOPLE, PORTION = 20, 4, 5000


def weather(minute: int, random: np.random.Generator) -> dict[str, float]:
    warmth = 12 * math.cos(minute / 525_600 * math.tau) - 5 * math.cos(minute / 1440 * math.tau)
    return {
        "temperature_c": round(12 + warmth + random.normal(0, 3), 1),
        "humidity_pct": round(random.uniform(20, 100)),
        "station_pressure_hpa": round(random.normal(1000, 8), 1),
        "wind_speed_ms": round(5 * random.weibull(2), 1),
    }


def add_portion(
    numbers: range, labelled_below: int, originals: list[Any], random: np.random.Generator
) -> None:
    from ml.probe.likeness import sketch
    from webapp.accounts.models import User
    from webapp.labeling.models import Label
    from webapp.probe.models import Embedding
    from webapp.probe.vectors import STORED_AS, unpack
    from webapp.samples import tallies
    from webapp.samples.models import Sample
    from webapp.training.models import Prediction
    from webapp.weather.models import Reading, Station

    dataset, keys = originals[0].dataset, [one.key for one in originals[0].dataset.classes]
    stations = [
        Station.objects.get_or_create(name=f"s{n:02}", timezone="UTC", latitude=40, longitude=n)[0]
        for n in range(STATIONS)
    ]
    people = [
        User.objects.get_or_create(username=f"labeller{n}", role="meteorologist")[0] for n in range(PEOPLE)
    ]
    readings, samples, labels, embeddings, predictions = [], [], [], [], []
    for number in numbers:
        original, time = originals[number % len(originals)], START + timedelta(minutes=number)
        station = stations[number % STATIONS]
        readings.append(Reading(station=station, time_utc=time, **weather(number, random)))
        sample = Sample(
            dataset=dataset,
            sha256=hashlib.sha256(str(number).encode()).hexdigest(),
            path=f"{station}/{time:%Y%m%d_%H%M%S}.jpg",
            station=station,
            clock=time.isoformat(),
            captured_at=time,
            reading=readings[-1],
        )
        sample.file_path.parent.mkdir(exist_ok=True)
        os.link(original.sample.file_path, sample.file_path)
        samples.append(sample)
        vector = unpack([original.vector])[0] + random.normal(0, 0.004, 768)
        stored = (vector / np.linalg.norm(vector)).astype(STORED_AS).tobytes()
        embeddings.append(
            Embedding(
                sample=sample,
                dataset=dataset,
                sketch=sketch(vector),
                fingerprint=original.fingerprint,
                vector=stored,
            )
        )
        if number < labelled_below:
            key, person = keys[number % len(originals) % len(keys)], people[number % PEOPLE]
            sample.label, sample.status, sample.assurance, sample.labeller = key, "labelled", "single", person
            labels.append(Label(sample=sample, label=key, source="person", author=person, is_blind=True))
            guess = key if random.random() < 0.9 else random.choice(keys)
            predictions.append(
                Prediction(
                    version_id=1,
                    sample=sample,
                    is_test=False,
                    label=guess,
                    probabilities={guess: 1},
                    weather_used={},
                    sample_revision=0,
                )
            )
    Reading.objects.bulk_create(readings)
    Sample.objects.bulk_create(samples)
    for embedding in embeddings:
        embedding.group = embedding.sample.pk
    Embedding.objects.bulk_create(embeddings)
    Label.objects.bulk_create(labels)
    Prediction.objects.bulk_create(predictions)
    tallies.add(Counter((dataset.pk, sample.status, sample.label) for sample in samples))


def main(count: int) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    django.setup()
    from django.db import transaction
    from django.db.models import F

    from webapp.core.database import refresh_statistics
    from webapp.samples.models import Dataset

    archive = Dataset.objects.filter(name="archive")
    originals = list(archive.get().embeddings.select_related("sample", "dataset").order_by("pk"))
    random, added = np.random.default_rng(0), count - len(originals)
    for start in range(0, added, PORTION):
        with transaction.atomic():
            add_portion(range(start, min(start + PORTION, added)), count // 5, originals, random)
    archive.update(revision=F("revision") + 1)
    refresh_statistics()


if __name__ == "__main__":
    main(int(sys.argv[1]))
