"""Reading station logs. `reader.read_log` is the way in."""
