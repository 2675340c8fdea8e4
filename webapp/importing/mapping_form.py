"""The form on which a user corrects how a log is read."""

from typing import Any

from django import forms
from django.http import QueryDict

from webapp.importing.forms import name_field, zone_field
from webapp.weather.logs.layout import Layout
from webapp.weather.logs.mapping import DATE_ORDERS, ENCODINGS, NUMERIC, ROLES, TIME_ROLES, Mapping

# These decide which headings there are.
STRUCTURE = ("encoding", "header_line", "sheet")
AUTOMATIC = "Automatic"


def select(label: str, choices: list[tuple[str, str]]) -> forms.CharField:
    """Its value is checked as part of the mapping."""
    return forms.CharField(label=label, required=False, widget=forms.Select(choices=choices))


class PlaceForm(forms.Form):
    station = name_field("stations", "A new name creates a station. A log of several keeps their names.")
    timezone = zone_field()


class MappingForm(forms.Form):
    zone = forms.CharField(
        label="Overrule the file's zone",
        required=False,
        widget=forms.TextInput({"list": "zones", "autocomplete": "off"}),
    )
    date_order = select("Dates", [("", AUTOMATIC), *DATE_ORDERS.items()])
    missing = forms.CharField(
        label="More markers of missing values", required=False, help_text="Part them by spaces."
    )
    encoding = select("Encoding", [("", "UTF-8"), *list(ENCODINGS.items())[1:]])
    header_line = forms.IntegerField(label="Line of the headings", required=False, min_value=1)
    sheet = forms.CharField(label="Sheet of a workbook", required=False)
    structure = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, mapping: Mapping, layout: Layout | None, units: dict[str, str]) -> None:
        """`units` are those in which the log was read."""
        given = mapping.as_json()
        initial = given | {"missing": " ".join(mapping.missing), "structure": structure_of(mapping)}
        super().__init__(initial=initial, auto_id="mapping_%s")
        self.roles = list(ROLES) if layout else []
        for role in self.roles:
            assert layout
            chosen = layout.reference(role) if role in layout.columns else ""
            titles = dict(zip(layout.references, layout.headings, strict=True))
            choices = {
                "": "Not read",
                **{key: key if key == one else f"{key} {one}" for key, one in titles.items()},
            }
            self.fields[f"{role}_column"] = select(
                ROLES[role], [*choices.items(), *[(chosen, chosen)] * (chosen not in choices)]
            )
            self.initial[f"{role}_column"] = chosen
            if role in NUMERIC:
                automatic = (
                    f"{units[role]} (found)" if role in units and role not in mapping.units else AUTOMATIC
                )
                unit = select(
                    f"Unit of {ROLES[role].lower()}",
                    [("", automatic), *((one, one) for one in NUMERIC[role].units)],
                )
                self.fields[f"{role}_unit"], self.initial[f"{role}_unit"] = unit, mapping.units.get(role, "")
        self.parts = [one for one in TIME_ROLES[2:] if layout and one not in layout.columns]

    @property
    def rows(self) -> list[tuple[Any, Any]]:
        """Each usual role's column and unit."""
        return [
            (self[f"{role}_column"], self[f"{role}_unit"] if role in NUMERIC else None)
            for role in self.roles
            if role not in self.parts
        ]

    @property
    def rest(self) -> list[Any]:
        return [
            self[name] for name in (*(f"{one}_column" for one in self.parts), "zone", "missing", *STRUCTURE)
        ]


def structure_of(mapping: Mapping) -> str:
    return repr([getattr(mapping, name) for name in STRUCTURE])


def posted_settings(data: QueryDict) -> Mapping:
    """All but the columns and units."""
    line, texts = (
        data.get("header_line", ""),
        {name: data.get(name, "").strip() for name in ("zone", "date_order", "encoding", "sheet")},
    )
    return Mapping.of(
        texts
        | {
            "missing": data.get("missing", "").split(),
            "header_line": int(line[:9]) if line.isdecimal() else 0,
        }
    )


def with_columns(settings: Mapping, data: QueryDict, guessed: Layout) -> Mapping:
    """Only what differs from the guess is kept, so that each file's own statements still count."""
    if data.get("structure") != structure_of(settings) or "time_column" not in data:
        return settings
    usual = {role: guessed.reference(role) for role in guessed.columns if not guessed.questions}
    posted = {role: data.get(f"{role}_column", "") for role in ROLES}
    columns = {
        role: one
        for role, one in posted.items()
        if one != usual.get(role, "") or (not one and role in guessed.columns)
    }
    units = {name: unit for name in NUMERIC if (unit := data.get(f"{name}_unit"))}
    return Mapping.of(settings.as_json() | {"columns": columns, "units": units})
