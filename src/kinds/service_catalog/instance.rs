//! ServiceInstances.

use crate::error::Result;
use crate::kinds::{Description, Row};
use crate::object::tree::Tree;

pub(in crate::kinds) struct Instances;

impl Description for Instances {
    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let instance = row.object.tree();
        let either = |paths: [&str; 2]| paths.map(|path| instance.text(path)).concat();
        row.cell("CLASS", either(["/spec/serviceClassRef/name", "/spec/clusterServiceClassRef/name"]));
        row.cell("PLAN", either(["/spec/servicePlanRef/name", "/spec/clusterServicePlanRef/name"]));
        row.cell("STATUS", instance.text("/status/lastConditionState")).age();
        Ok(())
    }
}
