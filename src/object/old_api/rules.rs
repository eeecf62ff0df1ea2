//! Where the controllers of 2015 differ from today's. Reconcilers ask for the rule, and not for an object's age.

use crate::object::Object;

impl Object {
    /// Whether this controller owns every pod that it selects. There were no owner references.
    pub(crate) fn owns_by_selector(&self) -> bool {
        self.is_old()
    }

    /// Whether this controller's status has nothing but `replicas`.
    pub(crate) fn reports_only_replicas(&self) -> bool {
        self.is_old()
    }

    /// Whether an empty selector of this Service selects every pod. Today's server drops an empty selector.
    pub(crate) fn empty_selector_selects_all(&self) -> bool {
        self.is_old()
    }

    /// Whether these Endpoints are from before their controller copied the Service's labels, or left any mark.
    pub(crate) fn predates_endpoints_labels(&self) -> bool {
        self.is_old()
    }
}
