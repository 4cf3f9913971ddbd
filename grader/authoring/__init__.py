"""The author's door: new exercises, proofs and releases."""
