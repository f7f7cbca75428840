"""Recognises the plots of an earlier report."""


def is_ours(content: bytes) -> bool:
    """Whether framecost made this PNG or SVG file."""
    return any(sign in content[:2000] for sign in (b"Software\0framecost", b">framecost</dc:"))
