"""A command line's steps; did it fail; its root error; is that the same as another. This room runs nothing."""
