"""Writing a JSON document that may hold a list too long to build in memory."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any


@dataclass
class LongList:
    """For a value at the top of a document. Its items are JSON already."""

    items: Iterable[str]


def pieces(document: Any, indent: int | None = None) -> Iterator[str]:
    if not (isinstance(document, dict) and any(isinstance(one, LongList) for one in document.values())):
        yield json.dumps(document, indent=indent)
        return
    comma = ",\n" if indent else ", "
    for place, (name, value) in enumerate(document.items()):
        yield f"{comma if place else '{'}{json.dumps(name)}: "
        if isinstance(value, LongList):
            yield "["
            for number, batch in enumerate(batched(value.items, 1000)):
                yield comma * bool(number) + comma.join(batch)
            yield "]"
        else:
            yield json.dumps(value, indent=indent)
    yield "}"
