"""Ridge regression, for the readout and the auto-encoders: sums, solver and choice of ridge."""
