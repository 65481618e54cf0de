"""Which parts of a picture put it in its group. docs/guides/regions.md has the method."""
