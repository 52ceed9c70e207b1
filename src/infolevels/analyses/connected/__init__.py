"""`connected_information`: maximum-entropy models of a whole small system."""
