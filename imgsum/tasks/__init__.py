"""What a worker does with one part of an archive, in a guarded process that never imports Beam."""
