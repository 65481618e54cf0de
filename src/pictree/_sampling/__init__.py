"""What every sampler shares: compilation, random streams, threads and the driver."""
