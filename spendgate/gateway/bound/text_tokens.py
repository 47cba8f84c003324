"""How many tokens a text is, without the provider's tokenizer. It is never more than its bytes."""

import re
import string
import zlib

_LOWER_CASE = string.ascii_lowercase.encode()
_SPACE_AND_NOT_ASCII = b" " + bytes(range(128, 256))
_STARTS_FOUR_BYTES = bytes(range(0xF0, 0xF5))
# Roughly where tokenizers cut: a short word or a part of a long one, one or two marks, a run of
# white space, two bytes beyond ASCII, or any other byte. Some give each digit a token of its own.
_LIKELY_TOKEN = re.compile(
    rb" ?[A-Z]?[a-z]{1,6}| ?[!-/:-@\[-`{-~]{1,2}|\s{1,8}|[\x80-\xff]{1,2}|.", re.DOTALL
)
# A text is judged in slices, so that a dense part is not hidden by the prose around it.
_SLICE_BYTES = 4096
_SAMPLE_BYTES = 256
_MOST_SAMPLES = 16
# Nothing that a person would write has many of these. The last is a long run of characters beyond
# ASCII with none of the marks of Chinese and Japanese, whose first bytes are e3 and ef.
_NOT_A_WORD = re.compile(
    rb"[A-Za-z]{48,}|[a-z]{24,}|[b-df-hj-np-tv-xz]{5,}"
    rb"|(?:[\xc2-\xe2\xe4-\xee][\x80-\xbf]+){48,}"
)
_MOST_IN_NO_WORD = 0.1
# A slice of prose or code packs to under this, and one of random letters to 0.61.
_MOST_PACKED_SHARE = 0.58


def ample_tokens(text: bytes) -> int:
    """About twice a real count of language, and a token for each byte of anything else."""
    parts = (text[at : at + _SLICE_BYTES] for at in range(0, len(text), _SLICE_BYTES))
    return sum(len(part) if _is_dense(part) else weighed_tokens(part) for part in parts)


def weighed_tokens(text: bytes) -> int:
    """A byte is 1/3 of a token in a-z, 2/3 as a space or beyond ASCII, and otherwise 1.

    Emoji and other characters of four bytes are rare in what tokenizers learn from, so they are 4.
    """
    dearer = text.translate(None, _LOWER_CASE)
    dearest = dearer.translate(None, _SPACE_AND_NOT_ASCII)
    rare = len(dearer) - len(dearer.translate(None, _STARTS_FOUR_BYTES))
    return -(-(len(text) + len(dearer) + len(dearest) + 4 * rare) // 3)


def likely_tokens(text: bytes) -> int:
    """Close to a real count. It is slow, so a long text is judged by a sample."""
    samples = min(2 + len(text) // (2 * _SLICE_BYTES), _MOST_SAMPLES)
    step = max(len(text) // samples, _SAMPLE_BYTES)
    sample = b"".join(text[at : at + _SAMPLE_BYTES] for at in range(0, len(text), step))
    if not sample or _has_few_words(sample):
        return len(text)
    return _LIKELY_TOKEN.subn(b"", sample)[1] * len(text) // len(sample)


def _has_few_words(part: bytes) -> bool:
    return sum(map(len, _NOT_A_WORD.findall(part))) > len(part) * _MOST_IN_NO_WORD


def _is_dense(part: bytes) -> bool:
    """A short text does not pack well, whatever it is, so it is taken as dense too."""
    return _has_few_words(part) or len(zlib.compress(part)) > len(part) * _MOST_PACKED_SHARE
