"""One score of a text against a picture, and its three uses: search, keywords and names."""
