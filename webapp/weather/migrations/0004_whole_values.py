import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("weather", "0003_logs"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="reading",
            name="by_temperature_c",
        ),
        migrations.RemoveIndex(
            model_name="reading",
            name="by_humidity_pct",
        ),
        migrations.RemoveIndex(
            model_name="reading",
            name="by_station_pressure_hpa",
        ),
        migrations.RemoveIndex(
            model_name="reading",
            name="by_sea_level_pressure_hpa",
        ),
        migrations.RemoveIndex(
            model_name="reading",
            name="by_altimeter_hpa",
        ),
        migrations.RemoveIndex(
            model_name="reading",
            name="by_wind_speed_ms",
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                django.db.models.functions.comparison.Cast("temperature_c", models.IntegerField()),
                models.F("time_utc"),
                models.F("temperature_c"),
                condition=models.Q(("temperature_c__isnull", False)),
                name="by_temperature_c",
            ),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                django.db.models.functions.comparison.Cast("humidity_pct", models.IntegerField()),
                models.F("time_utc"),
                models.F("humidity_pct"),
                condition=models.Q(("humidity_pct__isnull", False)),
                name="by_humidity_pct",
            ),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                django.db.models.functions.comparison.Cast("station_pressure_hpa", models.IntegerField()),
                models.F("time_utc"),
                models.F("station_pressure_hpa"),
                condition=models.Q(("station_pressure_hpa__isnull", False)),
                name="by_station_pressure_hpa",
            ),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                django.db.models.functions.comparison.Cast("sea_level_pressure_hpa", models.IntegerField()),
                models.F("time_utc"),
                models.F("sea_level_pressure_hpa"),
                condition=models.Q(("sea_level_pressure_hpa__isnull", False)),
                name="by_sea_level_pressure_hpa",
            ),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                django.db.models.functions.comparison.Cast("altimeter_hpa", models.IntegerField()),
                models.F("time_utc"),
                models.F("altimeter_hpa"),
                condition=models.Q(("altimeter_hpa__isnull", False)),
                name="by_altimeter_hpa",
            ),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(
                django.db.models.functions.comparison.Cast("wind_speed_ms", models.IntegerField()),
                models.F("time_utc"),
                models.F("wind_speed_ms"),
                condition=models.Q(("wind_speed_ms__isnull", False)),
                name="by_wind_speed_ms",
            ),
        ),
    ]
