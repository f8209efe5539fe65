"""What a fitted layer does to rows: immutable steps, each written once for every back end."""
