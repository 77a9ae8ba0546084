"""Training scenes, augmentation and batches."""
