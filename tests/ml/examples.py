from ml.training.examples import Example, Splits
from tests.pictures import write_classes


def make_splits(folder, train=4):
    paths = sorted(write_classes(folder, days=train + 3).glob("*/*"), key=lambda path: path.name)
    examples = [Example(path, {"wind_speed_ms": float(n)}, path.parent.name) for n, path in enumerate(paths)]
    return Splits(examples[6:], examples[:2], examples[2:6])
