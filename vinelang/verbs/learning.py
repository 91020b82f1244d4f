"""Verbs."""

from vinelang.runtime.signatures import Signature

VERBS: tuple[Signature, ...] = ()
