"""CSV files as spreadsheets and learning platforms save them."""
