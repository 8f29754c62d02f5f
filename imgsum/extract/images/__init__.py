"""An image file's bytes to a checked JPEG and its fingerprint."""
