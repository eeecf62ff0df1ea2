//! Recording a real cluster.
