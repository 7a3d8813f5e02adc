"""Memory between branches, clones and projects: merging, history, export and import."""
