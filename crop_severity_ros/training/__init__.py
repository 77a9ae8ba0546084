"""Data sets, augmentation, fitting, evaluation and export."""
