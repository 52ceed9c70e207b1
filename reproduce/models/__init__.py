"""The models of Reing, Ver Steeg and Galstyan, section 5, and their training."""
