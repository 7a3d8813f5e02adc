"""A command line as its steps. Pure: it runs nothing and reads no file."""
