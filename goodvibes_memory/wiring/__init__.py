"""Connect a project to its clients and to git, take that back, and test it."""
