"""A Flink cluster on this machine's loopback, without Docker. See docs/scale.md."""
