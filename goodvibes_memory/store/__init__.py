"""The four files: finding, reading and writing them. This layer knows no client and no command.

To be sure that no entry can be lost, read these five, in this order:

- store: a project's files, and reading them.
- transaction: the one way in which a file is written.
- draft: the checks on a new or changed entry.
- document: a file's values, and the test that new bytes read back as intended.
- disk: the atomic replacement.

The rest hang off that path. `encoding`, `jsontext`, `entries` and `dates` read what people type, and `splice` keeps it
through a change. `adding`, `schema` and `redact` decide what goes in. `safety_net` keeps a copy first.
"""
