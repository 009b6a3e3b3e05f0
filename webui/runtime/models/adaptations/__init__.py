"""Changes to a request that a provider has asked for by refusing it."""
