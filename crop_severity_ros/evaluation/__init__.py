"""Agreement of grades with ground truth."""
