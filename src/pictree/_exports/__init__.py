"""Taking results out: tables, folders and XMP sidecars."""
