"""The one versioned state of an estimator, for `lae.save` and for pickle."""
