"""Correcting a zone and undoing an import, when they are cut short and while people label."""

import threading
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import count

import pytest
from django.db import connection, transaction

from ml.errors import InputError
from tests.pictures import write_pictures
from tests.webapp.helpers import give, import_log
from webapp.core.database import in_portions
from webapp.core.storage import stored_path
from webapp.importing.images import Destination, import_folder
from webapp.safekeeping.checking import check_files
from webapp.samples import station_data
from webapp.samples.models import Dataset, Sample
from webapp.training.snapshots import freeze
from webapp.weather import journal
from webapp.weather.models import LogImport, Reading, Station

# Each picture's temperature is its clock's hour, in whichever zone both are read.
HOURS = (10, 11, 12, 13)
WITHOUT_ZONE = "time,temperature\n" + "".join(f"2024-05-01 {hour}:00,{hour}\n" for hour in HOURS)
MOVED = [(8, 10, 1), (9, 11, None), (10, 12, 2), (11, 13, None)]


class Killed(BaseException):
    pass


@contextmanager
def killed_at(write):
    """Before that one of its writes, counted from 0. Gives a list that holds something if it came to that."""
    writes, deaths = count(), []

    def watch(execute, sql, *rest):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and next(writes) == write:
            deaths.append(sql)
            raise Killed
        return execute(sql, *rest)

    with suppress(Killed), connection.execute_wrapper(watch):
        yield deaths


@pytest.fixture
def small_portions(monkeypatch):
    for name in ("core.database.MAX_AT_ONCE", "weather.readings.ROWS_PER_SPAN"):
        monkeypatch.setattr(f"webapp.{name}", 3)


@pytest.fixture
def pictures(tmp_path):
    names = [f"20240501_{hour}0000.jpg" for hour in HOURS]
    import_folder(write_pictures(tmp_path, *names), Destination("skies", "sky", "Kashgar", "UTC"))


def import_logs():
    first = import_log(WITHOUT_ZONE).batch
    return first, import_log("time,wind\n2024-05-01 08:00Z,1\n2024-05-01 10:00Z,2").batch


def correct_zone():
    station = Station.objects.get()
    station.timezone = "UTC+02:00"
    station_data.save_station(station, moves_times=True)


def stored():
    return list(
        Reading.objects.order_by("time_utc").values_list("time_utc__hour", "temperature_c", "wind_speed_ms")
    )


def of_pictures(name):
    return list(Sample.objects.order_by("clock").values_list(name, flat=True))


def test_a_zone_correction_that_is_killed_at_any_write_misleads_nobody_and_is_finished(
    pictures, small_portions
):
    # The first three writes are one transaction, before which nothing has changed.
    for write in count(3):
        with transaction.atomic():
            first, second = import_logs()
            with killed_at(write) as deaths:
                correct_zone()
            assert all(
                one in (hour, None)
                for hour, one in zip(HOURS, of_pictures("reading__temperature_c"), strict=True)
            )
            assert check_files().confirmed() == {"missing": [], "altered": []}
            station_data.resume_changes()
            assert (stored(), of_pictures("captured_at__hour")) == (MOVED, [8, 9, 10, 11])
            assert of_pictures("reading__temperature_c") == list(HOURS)
            assert not Station.objects.changing()
            station_data.undo_import(first)
            assert stored() == [(8, None, 1), (10, None, 2)]
            station_data.undo_import(second)
            assert stored() == []
            transaction.set_rollback(True)
        if not deaths:
            break
    assert write > 20


def test_an_undo_that_is_killed_at_any_write_is_finished_and_makes_predictions_stale(
    pictures, small_portions
):
    import_log(WITHOUT_ZONE)
    for write in count(2):
        with transaction.atomic():
            wrong = import_log(WITHOUT_ZONE.replace(",1", ",-1") + "2024-05-01 14:00,0").batch
            revisions = of_pictures("revision")
            with killed_at(write) as deaths:
                station_data.undo_import(wrong)
            station_data.resume_changes()
            assert stored() == [(hour, hour, None) for hour in HOURS]
            assert min(of_pictures("revision")) > max(revisions)
            assert LogImport.objects.get(batch=wrong).undone_at
            transaction.set_rollback(True)
        if not deaths:
            break
    assert write > 6


def test_an_unfinished_change_shows_and_holds_back_runs_until_the_next_import_ends_it(
    pictures, meteorologist
):
    import_logs()
    with killed_at(6):
        correct_zone()
    with station_data.one_at_a_time():
        station_data.resume_changes()
    assert "is under way" in meteorologist.get("/data/stations/1/").text
    with pytest.raises(InputError, match="weather of Kashgar is being changed"):
        freeze(Dataset.objects.get())
    import_log("time,temperature\n2024-05-01 11:00Z,30")
    assert stored() == [*MOVED[:3], (11, 30, None)]
    assert "is under way" not in meteorologist.get("/data/stations/1/").text


@pytest.mark.parametrize("change", ["zone", "tolerance", "undo"])
def test_a_picture_that_moves_to_another_station_meanwhile_keeps_its_time_and_weather(
    change, pictures, small_portions, tmp_path, monkeypatch
):
    batch = import_log("time,temperature\n2024-05-01 11:30Z,1").batch
    import_log("time,temperature\n2024-05-01 13:00Z,30", "Hotan")
    station = Station.objects.get(name="Kashgar")
    station.tolerance_minutes = 120
    station_data.save_station(station, moves_times=False)

    def move_after_first_portion(items):
        for portion in in_portions(items):
            yield portion
            if len(items) == len(HOURS) and not Sample.objects.filter(station__name="Hotan"):
                import_folder(tmp_path / "20240501_130000.jpg", Destination("skies", "sky", "Hotan", "UTC"))

    for module in ("core.database", "samples.station_changes"):
        monkeypatch.setattr(f"webapp.{module}.in_portions", move_after_first_portion)
    if change == "undo":
        station_data.undo_import(batch)
    else:
        station.timezone = "UTC+02:00" if change == "zone" else "UTC"
        station_data.save_station(station, moves_times=True)
    moved = Sample.objects.filter(station__name="Hotan")
    assert list(moved.values_list("captured_at__hour", "reading__temperature_c")) == [(13, 30)]


def test_a_change_that_could_not_end_does_not_begin(pictures):
    first, second = import_logs()
    before = stored()
    stored_path(journal.file_name(LogImport.objects.get(batch=second), "before")).unlink()
    for change in (correct_zone, lambda: station_data.undo_import(first)):
        with pytest.raises(InputError, match="is missing"):
            change()
    assert (stored(), Station.objects.get().timezone) == (before, "UTC")
    assert not Station.objects.changing()


@pytest.mark.django_db(transaction=True)
def test_labels_are_saved_while_readings_move(pictures, meteorologist):
    minutes = [datetime(2024, 4, 20) + timedelta(minutes=one) for one in range(60_000)]
    import_log("time,temperature\n" + "".join(f"{one:%F %R},{one.hour}\n" for one in minutes))

    def correct_and_leave():
        correct_zone()
        connection.close()

    (thread := threading.Thread(target=correct_and_leave)).start()
    sample, saved_meanwhile = Sample.objects.first(), 0
    while thread.is_alive():
        with transaction.atomic():
            assert give(meteorologist, sample, "cirrus").status_code == 201
            saved_meanwhile += LogImport.objects.exclude(next_step="").exists()
        thread.join(0.02)
    assert saved_meanwhile >= 2
    assert (Reading.objects.count(), of_pictures("reading__temperature_c")) == (len(minutes), list(HOURS))
    assert of_pictures("captured_at__hour") == [8, 9, 10, 11]
