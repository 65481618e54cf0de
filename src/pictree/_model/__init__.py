"""A fitted collection: its contents, its store on disk, and the verbs that make and use it."""
