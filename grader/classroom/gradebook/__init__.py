"""A class's recorded events, the grades that follow from them, and who they belong to."""
