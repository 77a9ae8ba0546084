"""The validation split of the public training photos."""

import zlib

_VALIDATION_INTERVAL = 16


def is_held_out(sample_name: str) -> bool:
    """Selects one name in 16 by its hash, so the split does not change when photos are added."""
    return zlib.crc32(sample_name.encode()) % _VALIDATION_INTERVAL == 0
