"""Choose the few entries that matter: by query, by file, or as the digest."""
