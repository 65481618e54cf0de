"""What a data set's layout means: its splits and classes, its boxes, and the files that go with each picture."""
