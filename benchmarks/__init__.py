"""Side-by-side timings of lae and its peers. See docs/performance.md."""
