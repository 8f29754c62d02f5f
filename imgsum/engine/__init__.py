"""All that is about running a job, and nothing about shops."""
