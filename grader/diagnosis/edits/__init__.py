"""Small changes to Python source that keep its layout and comments. Nothing here runs code."""
