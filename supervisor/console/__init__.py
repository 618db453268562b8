"""The full-screen faces, on Textual."""
