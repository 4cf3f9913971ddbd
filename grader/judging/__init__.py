"""From a job to a record: the judge, its process, and the pool that commands talk to."""
