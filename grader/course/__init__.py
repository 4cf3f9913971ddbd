"""What is asked: a course, its exercises and their manifests."""
