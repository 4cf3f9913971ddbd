"""What the reference returns and how each known mistake fails: computed, cached or shipped."""
