"""A model, opened for predicting. It loads torch only if its fastest form needs it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image

from ml.images import squeezed
from ml.inference import forms
from ml.machine import cores
from ml.networks.catalog import Recipe
from ml.streams import ahead
from ml.training.card import Card
from ml.training.examples import Example, Prediction, Weather
from ml.training.pixels import centre_crop, read_centre
from ml.training.weather import scale_weather, screen

if TYPE_CHECKING:
    from ml.training.trained import Trained

Seen = tuple[np.ndarray, Weather]


@dataclass
class Model:
    card: Card
    form: str
    run: forms.Run

    @classmethod
    def load(cls, folder: Path, form: str | None = None) -> Self:
        """In the fastest form that passed its check and runs here, unless `form` names another."""
        card = Card.load(folder)

        def in_torch() -> Trained:
            from ml.training.trained import Trained

            return Trained.load(folder, card)

        form = form or forms.fastest_here(folder, card)
        return cls(card, form, forms.open_form(form, folder, in_torch))

    @property
    def recipe(self) -> Recipe:
        return Recipe(**self.card.recipe)

    def pixels(self, picture: Image.Image) -> np.ndarray:
        return centre_crop(squeezed(picture, self.recipe.resize), self.recipe.crop)

    def predict(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        recipe = self.recipe

        def read(batch: Iterable[Example]) -> list[Seen]:
            return [(read_centre(one, recipe), one.weather) for one in batch]

        for batch in ahead(read, batched(examples, forms.BATCH), cores()):
            yield from self.predict_batch(batch)

    def predict_batch(self, batch: list[Seen]) -> list[Prediction]:
        """For pictures that `pixels` has prepared."""
        if not batch:
            return []
        pixels, readings = zip(*batch, strict=True)
        classes, ranges = self.card.classes, self.card.weather_ranges
        probabilities, attention, _ = self.run(np.stack(pixels), scale_weather(readings, ranges))
        return [
            Prediction(
                classes[row.argmax()],
                dict(zip(classes, (row / row.sum()).tolist(), strict=True)),
                maps,
                *screen(weather, ranges),
            )
            for row, maps, weather in zip(probabilities.astype(float), attention, readings, strict=True)
        ]
