"""A class's stored results, the grades that follow from them, and who they belong to."""
