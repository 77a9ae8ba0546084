"""Label file formats."""
