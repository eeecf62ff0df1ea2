//! A real cluster as the target of a scenario.
