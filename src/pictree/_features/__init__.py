"""From pictures to descriptors and patches, through a cache on disk."""
