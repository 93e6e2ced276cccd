"""The workspace on disk: sessions, model metadata and importers. No torch."""
