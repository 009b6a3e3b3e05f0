"""An app's `.env`, and the model that it is on."""
