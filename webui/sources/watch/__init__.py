"""Records any program from its calls to a model, and runs experiments on those calls."""
