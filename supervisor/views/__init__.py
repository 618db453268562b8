"""What callers are shown: for each noun, its payload's type and the function that builds it from records.

A payload may reach a face as JSON, so its type says only what is true either way: lists, never tuples, and `str`,
never an enum. The types come from typing_extensions, because pydantic reads no others on Python 3.11.
"""
