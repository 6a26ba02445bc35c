"""Compiles sentences and a home's names into the word graph of docs/grammar-format.md.

`compiler` is the way in for templates, and `phrases` for plain sentences. `phrases` and all that
it imports need only the standard library, because ESPHome builds load them.
"""
