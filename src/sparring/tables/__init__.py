"""Reading the tables that people and spreadsheets save."""
