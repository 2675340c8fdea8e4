"""Whatever reads rasters is imported where it is used, so that no process pays for GDAL until it must."""
