"""Where a table lies among rows of cells: its titles, header and footer, in a text or a sheet."""
