"""Memory between branches, clones and projects: merging, repair, history, export and import."""
