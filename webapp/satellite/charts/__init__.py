NODATA = "#8e6fc9"
