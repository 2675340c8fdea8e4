"""From a camera's frames to storm events. Free of torch."""
