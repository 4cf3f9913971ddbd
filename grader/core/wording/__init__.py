"""The catalogues of messages: one module, with one `Phrase` class, for each part of the grader."""
