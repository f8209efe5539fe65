"""Pictures of handwriting: from paper to ink, and from ink to characters and lines."""
