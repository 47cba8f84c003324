import hashlib


def digest_of(token: str) -> str:
    """Tokens are long and random, so a fast hash keeps them as well as a slow one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
