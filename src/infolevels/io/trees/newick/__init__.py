"""The parts of the Newick and Nexus readers."""
