- id: gv-memory-check
  name: check project memory
  description: Fails on a damaged memory file, an invalid entry or a secret.
  entry: gv-memory check
  language: python
  files: ^\.goodvibes/memory/.*\.json$
  pass_filenames: false
