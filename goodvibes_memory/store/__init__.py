"""The four files: finding, reading and writing them. This layer knows no client and no command."""
