"""Parts of a collection in which errors, or the pictures of a new batch, are unusually common."""
