"""The known formats. Each is a mapping, and the headings by which it is recognised."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    title: str
    marks: tuple[str, ...]
    # By role: headings parted by |, of which the first that is present is read.
    # After a heading, [2] is the second part of its cells, and (mph) its own unit.
    columns: dict[str, str]
    # What stands for each of skysift's units. Of two sets, the one that fits the pressures counts.
    units: tuple[dict[str, str], ...] = ()
    zone: str = ""
    is_zone_chosen_at_download: bool = False
    is_standard_time: bool = False
    # A column of METARs, whose UTC times give the log's offset away.
    witness: str = ""
    date_order: str = ""
    missing: tuple[str, ...] = ()
    # The part after a value is a code, and these mean that the value is suspect or wrong.
    bad_quality: tuple[str, ...] = ()
    has_two_heading_lines: bool = False


FORMATS = (
    Format(
        "NOAA Local Climatological Data",
        ("DATE", "HourlyDryBulbTemperature"),
        {
            "time": "DATE",
            "station": "STATION",
            "temperature_c": "HourlyDryBulbTemperature",
            "dew_point_c": "HourlyDewPointTemperature",
            "humidity_pct": "HourlyRelativeHumidity",
            "station_pressure_hpa": "HourlyStationPressure",
            "sea_level_pressure_hpa": "HourlySeaLevelPressure",
            "altimeter_hpa": "HourlyAltimeterSetting",
            "wind_speed_ms": "HourlyWindSpeed",
            "wind_direction_deg": "HourlyWindDirection",
            "wind_gust_ms": "HourlyWindGustSpeed",
            "visibility_m": "HourlyVisibility",
            "dust_observed": "HourlyPresentWeatherType",
        },
        (
            {"°C": "°F", "hPa": "inHg", "m/s": "mph", "m": "mi"},
            {"°C": "°C", "hPa": "hPa", "m/s": "m/s", "m": "km"},
        ),
        is_standard_time=True,
        witness="REM",
    ),
    Format(
        "NOAA Integrated Surface Database",
        ("DATE", "WND", "TMP"),
        {
            "time": "DATE",
            "station": "STATION",
            "temperature_c": "TMP[1]",
            "dew_point_c": "DEW[1]",
            "station_pressure_hpa": "MA1[3]",
            "sea_level_pressure_hpa": "SLP[1]",
            "altimeter_hpa": "MA1[1]",
            "wind_speed_ms": "WND[4]",
            "wind_direction_deg": "WND[1]",
            "wind_gust_ms": "OC1[1]",
            "visibility_m": "VIS[1]",
            "dust_observed": "MW1[1]",
        },
        ({"°C": "0.1 °C", "hPa": "0.1 hPa", "m/s": "0.1 m/s", "m": "m"},),
        zone="UTC",
        missing=("+9999", "999", "9999", "99999", "999999"),
        bad_quality=("2", "3", "6", "7"),
    ),
    Format(
        "Iowa Mesonet ASOS",
        ("station", "valid"),
        {
            "time": "valid",
            "station": "station",
            "temperature_c": "tmpf|tmpc (°C)",
            "dew_point_c": "dwpf|dwpc (°C)",
            "humidity_pct": "relh",
            "sea_level_pressure_hpa": "mslp (hPa)",
            "altimeter_hpa": "alti",
            "wind_speed_ms": "sknt|sped (mph)",
            "wind_direction_deg": "drct",
            "wind_gust_ms": "gust|gust_mph (mph)",
            "visibility_m": "vsby",
            "dust_observed": "wxcodes",
        },
        ({"°C": "°F", "hPa": "inHg", "m/s": "kt", "m": "mi"},),
        zone="UTC",
        is_zone_chosen_at_download=True,
        witness="metar",
    ),
    Format(
        "DWD climate data",
        ("STATIONS_ID", "MESS_DATUM"),
        {
            "time": "MESS_DATUM",
            "station": "STATIONS_ID",
            "temperature_c": "TT_10|TT_TU|TT",
            "humidity_pct": "RF_10|RF_TU",
            "station_pressure_hpa": "PP_10|P0",
            "sea_level_pressure_hpa": "P",
            "wind_speed_ms": "FF_10|F",
            "wind_direction_deg": "DD_10|D",
            "wind_gust_ms": "FX_10|FX_911",
            "visibility_m": "V_VV",
        },
        ({"°C": "°C", "hPa": "hPa", "m/s": "m/s", "m": "m"},),
        zone="UTC",
    ),
    Format(
        "DWD surface observations",
        ("surface observations", "Parameter description"),
        {
            "date": "surface observations",
            "time": "Parameter description",
            "temperature_c": "dry_bulb_temperature_at_2_meter_above_ground",
            "humidity_pct": "relative_humidity",
            "sea_level_pressure_hpa": "pressure_reduced_to_mean_sea_level",
            "wind_speed_ms": "mean_wind_speed_during last_10_min_at_10_meters_above_ground",
            "wind_direction_deg": "mean_wind_direction_during_last_10 min_at_10_meters_above_ground",
            "wind_gust_ms": "maximum_wind_speed_last_hour",
            "visibility_m": "horizontal_visibility",
        },
        zone="UTC",
        date_order="dmy",
    ),
    Format(
        "Davis WeatherLink",
        ("Date", "Time", "Temp Out"),
        {
            "date": "Date",
            "time": "Time",
            "temperature_c": "Temp Out",
            "humidity_pct": "Out Hum",
            "sea_level_pressure_hpa": "Bar",
            "wind_speed_ms": "Wind Speed",
            "wind_direction_deg": "Wind Dir",
            "wind_gust_ms": "Hi Speed",
        },
        has_two_heading_lines=True,
    ),
    Format(
        "Weather Underground",
        ("DateUTC", "WindDirDegrees", "FullMetar"),
        {
            "time": "DateUTC",
            "temperature_c": "TemperatureF (°F)|TemperatureC (°C)",
            "humidity_pct": "Humidity",
            "sea_level_pressure_hpa": "Sea Level PressureIn (inHg)|Sea Level PressurehPa (hPa)",
            "wind_speed_ms": "Wind SpeedMPH (mph)|Wind SpeedKm/h (km/h)",
            "wind_direction_deg": "WindDirDegrees",
            "wind_gust_ms": "Gust SpeedMPH (mph)|Gust SpeedKm/h (km/h)",
            "visibility_m": "VisibilityMPH (mi)|VisibilityKm (km)",
            "dust_observed": "FullMetar",
        },
        zone="UTC",
    ),
    Format(
        "ARM surface meteorology",
        ("time", "temp_mean", "wspd_arith_mean"),
        {
            "time": "time",
            "temperature_c": "temp_mean",
            "humidity_pct": "rh_mean",
            "station_pressure_hpa": "atmos_pressure",
            "wind_speed_ms": "wspd_arith_mean",
            "wind_direction_deg": "wdir_vec_mean",
            "visibility_m": "pwd_mean_vis_1min",
        },
    ),
)
