"""The command line. Its modules import the rest of pictree only once a command runs, so that help is instant."""
