"""Models of earlier format versions, read as today's. The folder stays as it is until something changes the model."""
