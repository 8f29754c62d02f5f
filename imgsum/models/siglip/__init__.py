"""SigLIP, run straight from its weights: that lets it be quantized, and start quickly."""
