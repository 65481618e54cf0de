"""What is done with the words of pictures: node names, tagging, search and review."""
