"""The verbs, one to a module. Each imports its heavy libraries when called, so that help is instant."""
