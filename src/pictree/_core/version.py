"""The version of pictree."""

VERSION = "0.3.0"
