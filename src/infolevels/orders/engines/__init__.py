"""The back ends that turn rows into entropies and gains."""
