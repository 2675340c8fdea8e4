"""How to tell the classes apart. The sky types group the WMO's ten genera as the MMFN paper does."""

from typing import NamedTuple


class Guide(NamedTuple):
    covers: str
    look_for: str
    tell_apart: str


GUIDES = {
    "cumulus": Guide(
        "Cumulus (Cu)",
        "Separate, dense heaps with crisp outlines: white domes above, and flat, darker bases at one level.",
        "Once a top turns fibrous or spreads into an anvil, it is cumulonimbus. Heaps that have merged into "
        "flat rolls are stratocumulus.",
    ),
    "altocumulus": Guide(
        "Altocumulus (Ac), cirrocumulus (Cc)",
        "A patch or sheet of many small, regular puffs, ripples or lenses.",
        "Well above the horizon, an element spans under 5°, about three fingers at arm's length. Larger ones "
        "are stratocumulus. Cirrocumulus is under 1° and has no shading.",
    ),
    "cirrus": Guide(
        "Cirrus (Ci), cirrostratus (Cs)",
        "White fibres, hooks or streaks, or a thin milky veil that may make a halo.",
        "The sun still casts shadows through cirrostratus. If it looks as if behind frosted glass, with no "
        "halo, the sheet is altostratus, which goes with stratocumulus.",
    ),
    "clear_sky": Guide(
        "No genus",
        "Cloud covers a tenth of the sky or less.",
        "Haze is not cloud. A whitish veil with fibres or a halo is cirrus.",
    ),
    "stratocumulus": Guide(
        "Stratocumulus (Sc), stratus (St), altostratus (As)",
        "Grey layers: large soft lumps and rolls, a low featureless deck, or an even sheet with a dim sun.",
        "A layer that hides the sun everywhere and gives steady rain or snow is nimbostratus, which goes "
        "with cumulonimbus.",
    ),
    "cumulonimbus": Guide(
        "Cumulonimbus (Cb), nimbostratus (Ns)",
        "A huge tower with a fibrous or anvil top or, from below, a very dark, ragged base with rain.",
        "A tower whose top is still crisp is cumulus. A dark layer with distinct lumps and no steady rain is "
        "stratocumulus.",
    ),
    "mixed": Guide(
        "Genera of two or more of the types above",
        "Different types share the sky, such as cumulus under cirrus.",
        "Two genera of one type, such as stratus under altostratus, are not mixed.",
    ),
    "sandstorm": Guide(
        "Sandstorm, dust storm, blowing sand or dust",
        "Yellow, orange or brown air that hides distant things, or an advancing wall of dust.",
        "Expect strong wind and dry air. A low sun also tints the picture, but leaves the distance sharp.",
    ),
    "other": Guide(
        "Everything else",
        "Clear air, cloud, rain, snow, fog, haze or smoke.",
        "Fog is white or grey, in calm, nearly saturated air. Smoke has a source, and is grey or bluish.",
    ),
}
