"""The Language back end that asks a language model, through an OpenAI-compatible endpoint."""
