"""Names and free-text search for pictures without words, from a network that embeds pictures and text alike."""
