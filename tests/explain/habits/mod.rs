//! Where real controllers do less than one would think, or do it later.
//!
//! Each test has a healthy trace that gives no finding, and beside it the nearest stall, which must give one.

mod case;
mod jobs;
mod namespaces;
mod nodes;
mod services;
mod sets;
mod versions;

use case::Case;

#[test]
fn a_catalog_fetch_may_take_until_its_timeout() {
    let case = Case::open("slow-broker");
    case.assert_clear(&[]);
    let hung = case.without("ClusterServiceBroker/b", 11).lasting(120);
    hung.assert_finds(&["ClusterServiceBroker b", "broker.osbApiRequestTimeout=60s"]);
    hung.assert_clear(&["--set", "broker.osbApiRequestTimeout=3m"]);
}
