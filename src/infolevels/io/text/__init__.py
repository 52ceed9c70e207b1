"""Tables in text, as people and spreadsheets save them."""
