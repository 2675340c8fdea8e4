"""The two classification tasks. Class keys are stored in databases and model files: never change one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ImageClass:
    key: str
    title: str
    description: str
    folder_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    key: str
    title: str
    classes: tuple[ImageClass, ...]

    @property
    def class_keys(self) -> tuple[str, ...]:
        return tuple(image_class.key for image_class in self.classes)


SKY = Task(
    "sky",
    "Sky type",
    (
        ImageClass("cumulus", "Cumulus", "Detached heaps with sharp outlines", ("cu",)),
        ImageClass("altocumulus", "Altocumulus", "With cirrocumulus", ("ac", "cc", "cirrocumulus")),
        ImageClass("cirrus", "Cirrus", "With cirrostratus", ("ci", "cs", "cirrostratus")),
        ImageClass("clear_sky", "Clear sky", "Cloud cover up to 10%", ("clear",)),
        ImageClass(
            "stratocumulus",
            "Stratocumulus",
            "With stratus and altostratus",
            ("sc", "st", "as", "stratus", "altostratus"),
        ),
        ImageClass("cumulonimbus", "Cumulonimbus", "With nimbostratus", ("cb", "ns", "nimbostratus")),
        ImageClass("mixed", "Mixed", "Two or more types at once", ("mixedcloud",)),
    ),
)
SANDSTORM = Task(
    "sandstorm",
    "Sandstorm",
    (
        ImageClass("sandstorm", "Sandstorm", "Blowing sand or dust", ("sandstorms", "duststorm")),
        ImageClass("other", "Other", "Anything else: fog, haze, smoke, rain, clear", ("others",)),
    ),
)
TASKS = {task.key: task for task in (SKY, SANDSTORM)}
CLASSES = {image_class.key: image_class for task in TASKS.values() for image_class in task.classes}
