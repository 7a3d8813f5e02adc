"""Find entries in all the stores that apply: by words, by file or by error."""
