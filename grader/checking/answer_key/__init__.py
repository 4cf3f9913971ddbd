"""The answer key: what the reference returns, and how each known mistake fails.

A course with solutions fills its key as checks need it, and caches it. A student's copy has a
practice key instead: the same thing, filled in advance for the public checks and one seed.
"""
