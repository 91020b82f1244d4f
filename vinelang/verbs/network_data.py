"""Simulators."""

from vinelang.runtime.signatures import Signature

SIMULATORS: tuple[Signature, ...] = ()
