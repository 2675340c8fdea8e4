"""Getting one picture from a camera. Errors are InputErrors in our own words, which hold no credentials."""
