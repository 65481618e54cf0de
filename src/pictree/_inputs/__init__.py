"""Reading what users bring: finding pictures, decoding them, and gathering their words."""
