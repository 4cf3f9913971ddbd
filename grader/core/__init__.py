"""What every part shares: the record, messages, errors and limits."""
