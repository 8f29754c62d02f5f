"""What a worker does with one archive part or dataset file. Nothing here imports Beam."""
