"""The instructor's door: a batch, its gradebook, pages and uploads."""
