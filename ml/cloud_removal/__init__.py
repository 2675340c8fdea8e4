"""Fill the cloudy pixels of a satellite scene by regression on other dates of the same place."""
