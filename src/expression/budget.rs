//! The limit on what one evaluation may cost, or all the evaluations of one write.
//!
//! It is kept for each thread, because the interpreter takes only functions without state.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::EvaluationError;
use crate::object::Map;

/// About the bytes that may be built.
const MAX_COST: u64 = 200_000_000;

/// What the smallest value or step costs.
pub(super) const VALUE_COST: u64 = 64;

thread_local! {
    /// `None` while no budget is open.
    static SPENT: Cell<Option<u64>> = const { Cell::new(None) };
    /// How many budgets have been opened.
    static OPENED: Cell<u64> = const { Cell::new(0) };
}

/// All that is evaluated during `work` shares one limit.
pub(crate) fn with_one_budget<T>(work: impl FnOnce() -> T) -> T {
    struct Open;

    impl Drop for Open {
        fn drop(&mut self) {
            SPENT.set(None);
        }
    }

    let _open = SPENT.get().is_none().then(|| {
        SPENT.set(Some(0));
        OPENED.set(OPENED.get() + 1);
        Open
    });
    work()
}

/// Takes `cost` from the open budget. Once that has run out, this fails for good.
pub(crate) fn spend(cost: u64) -> Result<(), EvaluationError> {
    SPENT.set(SPENT.get().map(|spent| spent.saturating_add(cost)));
    if SPENT.get() > Some(MAX_COST) { Err(EvaluationError::TooCostly) } else { Ok(()) }
}

/// Keeps what was compiled from each text. Every budget pays once for a text, so that no outcome depends on what is kept.
pub(super) struct Memo<T> {
    capacity: usize,
    /// With the number of the last budget that paid for it.
    entries: RefCell<Map<String, (Rc<T>, u64)>>,
}

impl<T> Memo<T> {
    pub fn keeping(capacity: usize) -> Self {
        Self { capacity, entries: RefCell::default() }
    }

    pub fn get(
        &self,
        text: &str,
        cost: u64,
        compile: impl FnOnce() -> Result<T, String>,
    ) -> Result<Rc<T>, EvaluationError> {
        let (mut entries, budget) = (self.entries.borrow_mut(), OPENED.get());
        if let Some((compiled, payer)) = entries.get_mut(text) {
            if *payer != budget {
                spend(cost)?;
                *payer = budget;
            }
            return Ok(compiled.clone());
        }
        spend(cost)?;
        if entries.len() >= self.capacity {
            entries.retain(|_, (_, payer)| *payer == budget);
        }
        let compiled = Rc::new(compile().map_err(EvaluationError::Other)?);
        entries.insert(text.into(), (compiled.clone(), budget));
        Ok(compiled)
    }
}
