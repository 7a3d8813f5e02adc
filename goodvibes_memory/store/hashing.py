"""The one hash behind ids and fingerprints. Both are stored data, so it must never change."""

try:
    from _blake2 import blake2b  # what hashlib hands out, without the cost of loading OpenSSL
except ImportError:
    from hashlib import blake2b


def short_hash(*parts: str, length: int = 16) -> str:
    data = "\0".join(parts).encode("utf-8", "surrogatepass")
    return blake2b(data, digest_size=8).hexdigest()[:length]
