"""What callers need to know of cloud removal without loading GDAL and SciPy, which take 30 MB."""

FILLED, UNCERTAINTY, STATUS = FILE_NAMES = ("filled.tif", "uncertainty.tif", "status.tif")
TRUE, FALSE, NDVI = "true", "false", "ndvi"
VIEWS = {TRUE: "True colour", FALSE: "False colour", NDVI: "NDVI"}
MIN_TRAINING_PIXELS = 20
