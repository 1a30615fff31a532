"""Where experience comes from: models, Gymnasium environments and built-in tasks."""
