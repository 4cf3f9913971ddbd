"""From folders and zips to submissions, and to the file that is the answer."""
