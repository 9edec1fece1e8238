"""Seeds that depend on what is drawn, and not on order, worker or process."""

import hashlib

SEED_LIMIT = 2**63


def stable_seed(*parts: str | int) -> int:
    """Hash ``parts`` to an integer below ``SEED_LIMIT``, the same on every machine."""
    digest = hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, 'big') % SEED_LIMIT
