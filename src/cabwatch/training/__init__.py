"""The one training loop, augmentation and export."""
